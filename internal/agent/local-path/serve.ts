import { isAbsolute, resolve } from "node:path";
import { isRecord } from "../../api/json.ts";
import { isSnapshotName, isVolumeName, type Order } from "../../api/local-path.ts";
import { badRequestError, StatusError, tooLargeError } from "../../api/status.ts";
import { type Exchange, sendJson } from "../server/exchange.ts";
import { Directories } from "./directories.ts";

const MAX_ORDER_LENGTH = 16_384;

// One for each kubelet, since it holds the locks.
const opened = new WeakMap<object, Directories>();

/** Carries out one order of the server's on this node's local-path directories. Each is safe to repeat. */
export async function serveLocalPath({ node, request, response, query, signal }: Exchange): Promise<void> {
  // A node reports its own address, and could report another's to have its orders sent there.
  if (query.get("node") !== node.nodeName) throw badRequestError(`this is the node ${node.nodeName}`);
  let text = "";
  for await (const chunk of request.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_ORDER_LENGTH) throw tooLargeError(`an order has at most ${MAX_ORDER_LENGTH} characters`);
  }
  const order = parseOrder(text);
  const directories = opened.get(node.config) ?? new Directories(node.config.dataDirectory, node.clock);
  opened.set(node.config, directories);
  if (order.action === "make") sendJson(response, await directories.make(order, signal));
  else if (order.action === "describe") sendJson(response, await directories.describe(order.name));
  else sendJson(response, await directories.remove(order).then(() => ({})));
}

function parseOrder(text: string): Order {
  try {
    const order: unknown = JSON.parse(text);
    if (isOrder(order)) return order;
  } catch {}
  throw new StatusError(400, "BadRequest", "the order is malformed: run the same release of proa on servers and nodes");
}

function isOrder(value: unknown): value is Order {
  if (!isRecord(value) || !isName(value.name)) return false;
  const { action, path, label, root, source, capacity } = value;
  if (action === "remove") return path === undefined || isPath(path);
  if (action !== "make") return action === "describe";
  const hasTexts = typeof label === "string" && typeof capacity === "string";
  return hasTexts && (root === undefined || isPath(root)) && (source === undefined || isName(source));
}

function isName(value: unknown): boolean {
  return typeof value === "string" && (isVolumeName(value) || isSnapshotName(value));
}

function isPath(value: unknown): boolean {
  return typeof value === "string" && isAbsolute(value) && resolve(value) === value;
}
