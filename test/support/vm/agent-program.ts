// Runs in the virtual machine, and serves the test process on the serial device that is its argument.
import { createReadStream, createWriteStream, openSync } from "node:fs";
import { performServerHandshake, type ServerHttp2Stream } from "node:http2";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { deserialize, serialize } from "node:v8";
import { run } from "../../../internal/process/run.ts";
import { CONNECT_PATH, RUN_PATH, type RunAnswer, type RunRequest } from "./protocol.ts";

const fd = openSync(process.argv[2], "r+");
const line = Duplex.from({ readable: createReadStream("", { fd }), writable: createWriteStream("", { fd }) });

performServerHandshake(line).on("stream", (stream, headers) => {
  const path = headers[":path"];
  stream.on("error", () => {}).respond();
  if (path === RUN_PATH) serveRun(stream).catch((error) => stream.destroy(error));
  else relay(stream, Number(path.slice(CONNECT_PATH.length)));
});

async function serveRun(stream: ServerHttp2Stream): Promise<void> {
  const abandoned = new AbortController();
  stream.on("close", () => abandoned.abort());
  const { program, args, options }: RunRequest = deserialize(await buffer(stream.iterator({ destroyOnReturn: false })));
  const answer: RunAnswer = await run(program, args, { ...options, signal: abandoned.signal }).then(
    (result) => ({ result }),
    ({ message, kind, exitCode, stderr }) => ({ failure: { message, kind, exitCode, stderr } }),
  );
  stream.end(serialize(answer));
}

function relay(stream: ServerHttp2Stream, port: number): void {
  const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true, noDelay: true });
  socket.on("error", (error) => stream.destroy(error));
  stream.on("close", () => socket.destroySoon());
  stream.pipe(socket).pipe(stream);
}
