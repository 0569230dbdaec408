import { spawn } from "node:child_process";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { openSqliteStore } from "./open.ts";

export async function open(directory, clock = new FakeClock(), rest = {}) {
  const store = await openSqliteStore({ directory, clock, log: silentLogger, ...rest }, new AbortController().signal);
  onTestFinished(() => store[Symbol.asyncDispose]());
  return store;
}

/** The text of a program in which `open(directory)` opens a store. */
export function programWithStore(body) {
  const from = (path) => JSON.stringify(join(import.meta.dirname, path));
  return `
    import { openSqliteStore } from ${from("open.ts")};
    import { systemClock as clock } from ${from("../../clock/clock.ts")};
    import { silentLogger as log } from ${from("../../log/logger.ts")};
    const open = (directory) => openSqliteStore({ directory, clock, log }, new AbortController().signal);
    ${body}`;
}

/** Runs such a program in a process of its own, and collects the lines that it prints. */
export function spawnWithStore(body, prefix = []) {
  const [command, ...args] = [...prefix, process.execPath, "--input-type=module", "-e", programWithStore(body)];
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = new Promise((resolve) => child.on("close", resolve));
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const kill = () => {
    child.kill("SIGKILL");
    return ended;
  };
  onTestFinished(kill);
  return { lines: () => output.split("\n").slice(0, -1), ended, kill };
}
