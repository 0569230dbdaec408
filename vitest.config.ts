import { defineConfig } from "vitest/config";

// These boot test hosts, so they need root and the programs that scripts/test.sh installs.
const ON_HOSTS = {
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 300_000,
  expect: { poll: { timeout: 120_000, interval: 100 } },
};

// They run no container, and so can run beside those that do.
const CONTROL_PLANE = [
  "{internal/kine,test/scenarios}/**/*.host.test.ts",
  "test/differential/**/*.test.ts",
  "test/e2e/{backup,raft,store}/*.test.ts",
  "test/e2e/{components,control-plane,scheduler-upstream,servers/datastore,upstream-controllers,watchers}.test.ts",
];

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
      { test: { ...ON_HOSTS, name: "control-plane", include: CONTROL_PLANE, sequence: { groupOrder: 1 } } },
      {
        test: {
          ...ON_HOSTS,
          name: "nodes",
          include: ["internal/**/*.host.test.ts", "test/e2e/**/*.test.ts"],
          exclude: CONTROL_PLANE,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
