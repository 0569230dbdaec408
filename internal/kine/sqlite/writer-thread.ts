import { join } from "node:path";
import { isSea } from "node:sea";
import { Worker, type WorkerOptions } from "node:worker_threads";
import { readAsset } from "../../assets/assets.ts";
import { closedError, type Failure, fromFailure, toFailure } from "./failure.ts";
import type { PurgeStep } from "./purge.ts";
import type { Ahead, Applied, Command } from "./state-machine.ts";
import type { Replay, Writer } from "./writer.ts";

export interface WriterFiles {
  path: string;
  addonPath: string | undefined;
  /** A Raft log has each write on disk already, so a commit need not wait for the disk. */
  isReplica: boolean;
}

export type WriterRequest =
  | { kind: "apply"; commands: Command[]; ahead: Ahead | undefined }
  | { kind: "purge"; step: PurgeStep }
  | { kind: "rewrite" }
  | { kind: "replay"; replay: Replay }
  | { kind: "install"; path: string }
  | { kind: "copy"; path: string }
  | { kind: "close" };

export type WriterReply = { result: unknown } | { failure: Failure };

/** Writes in a thread of its own, so that waiting for the disk holds up nothing else. */
export class WriterThread implements Writer {
  readonly #files: WriterFiles;
  /** Replies come in the order of the requests. */
  readonly #waiting: ((reply: WriterReply) => void)[] = [];
  #worker: Worker | undefined;
  #isClosed = false;

  constructor(files: WriterFiles) {
    this.#files = files;
    this.#worker = this.#start();
  }

  apply(commands: Command[], ahead?: Ahead): Promise<Applied> {
    return this.#ask({ kind: "apply", commands, ahead });
  }

  purge(step: PurgeStep): Promise<PurgeStep | undefined> {
    return this.#ask({ kind: "purge", step });
  }

  rewrite(): Promise<void> {
    return this.#ask({ kind: "rewrite" });
  }

  replay(replay: Replay): Promise<Applied> {
    return this.#ask({ kind: "replay", replay });
  }

  install(path: string): Promise<void> {
    return this.#ask({ kind: "install", path });
  }

  /** Copies the database to a new file. That takes a thread of its own, so that writes go on. */
  async copyTo(path: string): Promise<void> {
    await using thread = new WriterThread(this.#files);
    await thread.#ask({ kind: "copy", path });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed ||= this.#worker === undefined;
    if (this.#isClosed) return;
    try {
      await this.#ask({ kind: "close" });
    } finally {
      await this.#worker?.terminate();
    }
  }

  async #ask<Result>(request: WriterRequest): Promise<Result> {
    if (this.#isClosed) throw closedError();
    this.#isClosed = request.kind === "close";
    // A thread that died is replaced when it is next needed.
    this.#worker ??= this.#start();
    this.#worker.postMessage(request);
    const reply = await new Promise<WriterReply>((resolve) => this.#waiting.push(resolve));
    if ("failure" in reply) throw fromFailure(reply.failure);
    return reply.result as Result;
  }

  #start(): Worker {
    const options: WorkerOptions = {
      name: "store",
      workerData: this.#files,
      env: {},
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    };
    const worker = isSea()
      ? new Worker(readAsset("store-worker.cjs").toString("latin1"), { ...options, eval: true })
      : new Worker(join(import.meta.dirname, "worker.ts"), options);
    let cause: unknown = "its thread ended";
    worker.on("message", (reply: WriterReply) => this.#waiting.shift()?.(reply));
    worker.on("error", (error) => {
      cause = error;
    });
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const answer of this.#waiting.splice(0)) answer({ failure: toFailure(cause) });
    });
    return worker;
  }
}
