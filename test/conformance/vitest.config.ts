import { defineConfig } from "vitest/config";

const ALONE = "test/conformance/**/*.alone.test.ts";
const SHARED = { isolate: false, testTimeout: 600_000, hookTimeout: 120_000, slowTestThreshold: 30_000 };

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
          maxWorkers: 4,
          maxConcurrency: 5,
          sequence: { concurrent: true, groupOrder: 0 },
        },
      },
      // These change or fill the nodes.
      { test: { ...SHARED, name: "alone", include: [ALONE], fileParallelism: false, sequence: { groupOrder: 1 } } },
    ],
  },
});
