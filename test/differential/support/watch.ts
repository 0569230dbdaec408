import { createInterface } from "node:readline";
import { parseJson } from "../../../internal/api/json.ts";
import { openRequest } from "../../support/raw-request.ts";
import type { Api } from "./api.ts";

export const isNamed = (name) => (event) => event.object.metadata?.name === name;

/** A watch in JSON, read event by event. */
export async function openWatch({ server }: Api, path: string, headers = {}) {
  const response = await openRequest(server, "GET", path, { tls: server.tls, headers });
  response.on("error", () => {});
  const lines = createInterface({ input: response })[Symbol.asyncIterator]();
  /** Undefined once the server has ended the watch. */
  const next = async () => {
    const { value } = await lines.next();
    return value === undefined ? undefined : parseJson(value);
  };
  return {
    response,
    next,
    /** The events up to and including the first that `isLast` accepts, or to the end of the watch. */
    async until(isLast = (_event) => false) {
      const events = [];
      for (let event = await next(); event !== undefined; event = await next()) {
        events.push(event);
        if (isLast(event)) break;
      }
      return events;
    },
    [Symbol.dispose]: () => response.destroy(),
  };
}
