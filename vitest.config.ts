import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        // Needs nothing but the checkout: no root, no upstream program, no built executable.
        test: {
          name: "unit",
          include: ["{cmd,internal,scripts,images}/**/*.test.ts", "test/{fuzz,integration,scenarios}/**/*.test.ts"],
          exclude: ["**/*.host.test.ts"],
          // Much of their time is spent waiting, so two at once suit even two cores.
          maxWorkers: 2,
          sequence: { groupOrder: 0 },
          silent: "passed-only",
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 10 } },
        },
      },
      {
        // Boots test hosts, so it needs root and the programs that scripts/test.sh installs.
        test: {
          name: "hosts",
          include: ["{internal,test/scenarios}/**/*.host.test.ts", "test/{e2e,differential}/**/*.test.ts"],
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 300_000,
          hookTimeout: 300_000,
          expect: { poll: { timeout: 120_000, interval: 100 } },
        },
      },
    ],
  },
});
