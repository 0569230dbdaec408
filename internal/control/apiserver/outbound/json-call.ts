import { type ClientRequest, type IncomingMessage, request as requestPlainly } from "node:http";
import { type RequestOptions, request } from "node:https";
import { readJson } from "../../../api/codec/json-text.ts";
import { isRecord } from "../../../api/json.ts";
import type { Clock } from "../../../clock/clock.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { describeNetworkError } from "./network-error.ts";

export interface JsonCall {
  /** For errors. It holds no password. */
  shownUrl: string;
  /** Called once the time runs, since finding the host can fail too. */
  target(): RequestOptions;
  /** JSON text to post. Without it, the call is a GET. */
  body?: string;
  timeoutMs: number;
  /** 16 MiB if unset. */
  maxAnswerBytes?: number;
  signal?: AbortSignal;
}

/** An answer whose status says no. */
export class RefusalError extends Error {
  readonly status: number;

  constructor(status: number, text: string) {
    const quoted = JSON.stringify((statusMessageIn(text) ?? text.trim()).slice(0, MAX_QUOTED_LENGTH));
    super(
      status === 404
        ? "the server could not find the requested resource"
        : `the server answered with status ${status}: ${quoted}`,
    );
    this.status = status;
  }
}

const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_QUOTED_LENGTH = 2048;
const HEADERS = { accept: "application/json, */*", "content-type": "application/json", "user-agent": "proa" };

/** Resolves with the answer's text. Rejects with the signal's reason, or an `Error` that says why. */
export async function callForText(clock: Clock, call: JsonCall): Promise<string> {
  const { shownUrl, body, timeoutMs, maxAnswerBytes = MAX_ANSWER_BYTES } = call;
  const deadline = new AbortController();
  const cancel = clock.after(timeoutMs, () => deadline.abort());
  let answer: { status: number; text: string };
  try {
    const target = call.target();
    const options = {
      ...target,
      method: body === undefined ? "GET" : "POST",
      headers: { ...HEADERS, ...target.headers },
      signal: call.signal ? AbortSignal.any([call.signal, deadline.signal]) : deadline.signal,
    };
    const response = await send(options, body);
    answer = { status: response.statusCode ?? 0, text: await readAnswer(response, maxAnswerBytes) };
  } catch (cause) {
    call.signal?.throwIfAborted();
    const why = deadline.signal.aborted ? "context deadline exceeded" : describeNetworkError(cause);
    throw new Error(`${body === undefined ? "Get" : "Post"} "${shownUrl}": ${why}`, { cause });
  } finally {
    cancel();
  }
  if (answer.status < 200 || answer.status > 206) throw new RefusalError(answer.status, answer.text);
  return answer.text;
}

export function parseAnswer(text: string): unknown {
  try {
    return readJson(text).value;
  } catch (cause) {
    throw new Error(`the answer is not JSON: ${messageOf(cause)}`, { cause });
  }
}

function send(options: RequestOptions, body: string | undefined): Promise<IncomingMessage> {
  const { promise, resolve, reject } = Promise.withResolvers<IncomingMessage>();
  let isAnswered = false;
  const sent: ClientRequest = (options.protocol === "http:" ? requestPlainly : request)(options, (response) => {
    isAnswered = true;
    resolve(response);
  });
  sent.on("error", (error: NodeJS.ErrnoException) => {
    // The server closed an idle connection just as it was taken. Each try uses one up, so this ends.
    const wasStale = !isAnswered && sent.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
    if (wasStale) resolve(send(options, body));
    else reject(error);
  });
  sent.on("upgrade", (_response, socket) => {
    socket.destroy();
    reject(new Error("the webhook switched protocols"));
  });
  sent.end(body === undefined ? undefined : Buffer.from(body));
  return promise;
}

async function readAnswer(response: IncomingMessage, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`the answer is longer than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function statusMessageIn(text: string): string | undefined {
  try {
    const { value } = readJson(text);
    return isRecord(value) && typeof value.message === "string" ? value.message : undefined;
  } catch {
    return undefined;
  }
}
