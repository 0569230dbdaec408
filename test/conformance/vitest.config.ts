import { defineConfig } from "vitest/config";

const ALONE = "test/conformance/**/*.alone.test.ts";
const SHARED = { isolate: false, testTimeout: 900_000, hookTimeout: 120_000, slowTestThreshold: 30_000 };
const AT_ONCE = Number(process.env.PROA_CONFORMANCE_AT_ONCE || 20);
const WORKERS = Math.min(4, AT_ONCE);

// `npm run conformance` runs this, once it has a cluster.
export default defineConfig({
  test: {
    root: `${import.meta.dirname}/../..`,
    projects: [
      {
        test: {
          ...SHARED,
          name: "together",
          include: ["test/conformance/**/*.test.ts"],
          exclude: [ALONE],
          maxWorkers: WORKERS,
          maxConcurrency: Math.ceil(AT_ONCE / WORKERS),
          sequence: { concurrent: true, groupOrder: 0 },
        },
      },
      // These change or fill the nodes.
      { test: { ...SHARED, name: "alone", include: [ALONE], fileParallelism: false, sequence: { groupOrder: 1 } } },
    ],
  },
});
