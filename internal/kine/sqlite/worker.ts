import { parentPort, workerData } from "node:worker_threads";
import { loadAddon } from "../../assets/addon.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { Connection } from "./connection.ts";
import { toFailure } from "./failure.ts";
import { directWriter, type Writer } from "./writer.ts";
import type { WriterFiles, WriterReply, WriterRequest } from "./writer-thread.ts";

// The entry point of the writer's thread.

const WAL_LIMIT_BYTES = 4 * 1024 * 1024;

const { path, addonPath }: WriterFiles = workerData;
const addon = addonPath === undefined ? undefined : loadAddon(addonPath);
let writer: Writer | undefined;

const turns = new Turns();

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
  // The thread starts while the file is still being made or checked.
  writer ??= openWriter();
  if (request.kind === "rewrite") return writer.rewrite();
  return request.kind === "apply" ? writer.apply(request.commands) : writer.purge(request.step);
}

function openWriter(): Writer {
  using opening = new DisposableStack();
  const connection = opening.use(new Connection({ path, addon }));
  connection.execute(`PRAGMA synchronous = FULL; PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
  const opened = directWriter(connection);
  opening.move();
  return opened;
}
