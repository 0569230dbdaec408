import type { IncomingMessage } from "node:http";
import { encodeProtobuf, encodeWatchEvent } from "../../../api/codec/protobuf.ts";
import { StatusError } from "../../../api/status.ts";
import type { Clock } from "../../../clock/clock.ts";
import { loopTurn } from "../../../lifecycle/loop-turn.ts";
import { abortable } from "../../../lifecycle/run.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import type { Notice, TakeNotices, WatchOutcome } from "../request.ts";
import { type Exchange, headerOf } from "./exchange.ts";
import { notAcceptableError } from "./negotiate.ts";
import { type Display, showObject } from "./respond.ts";

/** A watcher that takes nothing for this long is dropped. Until then it costs one piece. */
export const STALL_LIMIT_MS = 30_000;
const PIECE_BYTES = 64 * 1024;

interface Sink {
  /** Returns a promise if the connection has no room for more, which resolves once it has taken these events. */
  write(events: Uint8Array[]): Promise<void> | undefined;
  end(): void;
  destroy(): void;
}

/** Sends a watch's events over HTTP or a WebSocket, no faster than the client reads them. */
export async function streamWatch(
  exchange: Exchange,
  outcome: WatchOutcome,
  { display, clock, signal }: { display: Display; clock: Clock; signal: AbortSignal },
): Promise<void> {
  if (display.syntax === "yaml") throw notAcceptableError("a watch can be sent as JSON or as protobuf");
  const isBinary = display.syntax === "protobuf";
  const sink = (await openWebSocket(exchange, isBinary, signal)) ?? openResponse(exchange, isBinary);
  const write = (events: Uint8Array[]): Promise<void> | undefined => {
    const taken = sink.write(events);
    return taken && abortable(taken, signal).finally(clock.after(STALL_LIMIT_MS, sink.destroy));
  };
  const encode = noticeEncoder(outcome, display);
  // With many watchers most batches are one small piece, and that is sent without a promise.
  const take: TakeNotices = (notices) => {
    const piece = firstPiece(notices, encode);
    const taken = piece.length > 0 ? write(piece) : undefined;
    if (piece.length === notices.length) return taken;
    return Promise.resolve(taken)
      .then(loopTurn)
      .then(() => take(notices.slice(piece.length)));
  };
  try {
    await outcome.follow(take, signal);
  } catch (error) {
    if (!(error instanceof StatusError) || signal.aborted) {
      sink.destroy();
      throw error;
    }
    await write([encodeEvent("ERROR", error.toStatus(), isBinary)]);
  }
  sink.end();
}

function noticeEncoder({ presentation }: WatchOutcome, display: Display): (notice: Notice) => Uint8Array {
  const { syntax, as, includeObject } = display;
  let withColumns = as?.kind === "Table";
  const plainId = `${syntax} ${as?.kind} ${as?.apiVersion} ${includeObject}`;
  return (notice) => {
    const id = withColumns ? `${plainId} with columns` : plainId;
    const parts = { withColumns, withRow: notice.type !== "BOOKMARK" };
    withColumns = false;
    notice.encodings ??= new Map();
    const known = notice.encodings.get(id);
    if (known !== undefined) return known;
    const encoded = encodeEvent(
      notice.type,
      showObject(notice.object, presentation, display, parts),
      syntax === "protobuf",
    );
    notice.encodings.set(id, encoded);
    return encoded;
  };
}

function encodeEvent(type: string, object: object, isBinary: boolean): Uint8Array {
  return isBinary
    ? encodeWatchEvent(type, encodeProtobuf(object))
    : Buffer.from(`${JSON.stringify({ type, object })}\n`);
}

function firstPiece(notices: Notice[], encode: (notice: Notice) => Uint8Array): Uint8Array[] {
  const piece: Uint8Array[] = [];
  let length = 0;
  for (const notice of notices) {
    const event = encode(notice);
    piece.push(event);
    length += event.length;
    if (length >= PIECE_BYTES) break;
  }
  return piece;
}

function openResponse(exchange: Exchange, isBinary: boolean): Sink {
  const response = exchange.begin(200, isBinary ? `${MEDIA_TYPES.protobuf};stream=watch` : MEDIA_TYPES.json);
  const framed = (event: Uint8Array): Uint8Array[] => {
    const length = Buffer.allocUnsafe(4);
    length.writeUInt32BE(event.length);
    return [length, event];
  };
  return {
    write(events) {
      const parts = isBinary ? events.flatMap(framed) : events;
      const hasRoom = response.write(parts.length === 1 ? parts[0] : Buffer.concat(parts));
      return hasRoom ? undefined : new Promise((resolve) => response.once("drain", resolve));
    },
    end: () => response.end(),
    destroy: () => response.destroy(),
  };
}

async function openWebSocket(exchange: Exchange, binary: boolean, signal: AbortSignal): Promise<Sink | undefined> {
  const { upgrade } = exchange;
  if (upgrade === undefined || headerOf(exchange, "upgrade").toLowerCase() !== "websocket") return undefined;
  const { WebSocketServer } = await import("ws");
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: 1024 });
  const opening = new Promise<Sink>((resolve) => {
    server.handleUpgrade(exchange.request as IncomingMessage, upgrade.socket, upgrade.head, (socket) => {
      socket.on("error", () => socket.terminate());
      const sendOne = (event: Uint8Array) => new Promise((sent) => socket.send(event, { binary }, sent));
      resolve({
        write: async (events) => void (await Promise.all(events.map(sendOne))),
        end: () => socket.close(),
        destroy: () => socket.terminate(),
      });
    });
  });
  // A bad handshake is answered by the library, which then closes the socket.
  return abortable(opening, signal);
}
