import { Worker } from "node:worker_threads";

const PROGRAM = `
  let timer;
  require("node:worker_threads").parentPort.on("message", (label) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      require("node:fs").writeSync(2, "hangs: " + label + "\\n");
      process.kill(process.pid, "SIGKILL");
    }, 120_000);
  });`;

/** A test's own time limit cannot end a loop that never yields. This names the case, and ends the test's process. */
export class Watchdog implements AsyncDisposable {
  readonly #worker = new Worker(PROGRAM, { eval: true });

  begin(label: string): void {
    this.#worker.postMessage(label);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker.terminate();
  }
}
