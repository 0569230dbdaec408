import { parentPort, workerData } from "node:worker_threads";
import { loadAddon } from "../../assets/addon.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { Connection } from "./connection.ts";
import { toFailure } from "./failure.ts";
import { copyDatabase } from "./rewrite.ts";
import { directWriter, type Writer } from "./writer.ts";
import type { WriterFiles, WriterReply, WriterRequest } from "./writer-thread.ts";

// The entry point of the writer's thread.

const WAL_LIMIT_BYTES = 4 * 1024 * 1024;

// A pool's slab lives long enough to count as old, and this thread makes too little garbage for V8 to look there.
Buffer.poolSize = 0;

const { path, addonPath, isReplica }: WriterFiles = workerData;
const addon = addonPath === undefined ? undefined : loadAddon(addonPath);
const turns = new Turns();
let writer: Writer | undefined;

parentPort?.on("message", async (request: WriterRequest) => {
  const reply: WriterReply = await turns
    .take(() => serve(request))
    .then(
      (result) => ({ result }),
      (error: unknown) => ({ failure: toFailure(error) }),
    );
  parentPort?.postMessage(reply);
});

async function serve(request: WriterRequest): Promise<unknown> {
  if (request.kind === "close") return writer?.[Symbol.asyncDispose]();
  if (request.kind === "copy") {
    using connection = new Connection({ path, addon, readOnly: true });
    return copyDatabase(connection, request.path);
  }
  // The thread starts while the file is still being made or checked.
  writer ??= openWriter();
  switch (request.kind) {
    case "apply":
      return writer.apply(request.commands, request.ahead);
    case "purge":
      return writer.purge(request.step);
    case "rewrite":
      return writer.rewrite();
    case "replay":
      return writer.replay(request.replay);
    case "install":
      return writer.install(request.path);
  }
}

function openWriter(): Writer {
  using opening = new DisposableStack();
  const connection = opening.use(new Connection({ path, addon }));
  const synchronous = isReplica ? "NORMAL" : "FULL";
  connection.execute(`PRAGMA synchronous = ${synchronous}; PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
  const opened = directWriter(connection);
  opening.move();
  return opened;
}
