import type { Pod } from "../../../../api/generated/core-v1.ts";
import { badRequestError } from "../../../../api/status.ts";
import type { ConnectRequest } from "../../../apiserver/registry/strategy.ts";

export function pickContainer({ metadata, spec }: Pod, query: URLSearchParams): string {
  const { initContainers = [], containers, ephemeralContainers = [] } = spec;
  const names = [...initContainers, ...containers, ...ephemeralContainers].map(({ name }) => name);
  const name = query.get("container") || (containers.length === 1 ? containers[0]?.name : undefined);
  if (name === undefined) {
    throw badRequestError(
      `a container name must be specified for pod ${metadata.name}, choose one of: [${names.join(" ")}]`,
    );
  }
  if (!names.includes(name)) throw badRequestError(`container ${name} is not valid for pod ${metadata.name}`);
  return name;
}

/** The subprotocols that the client offers, or undefined if it does not ask for WebSocket. */
export function webSocketProtocols({ upgrade, headers }: ConnectRequest): string[] | undefined {
  if (upgrade === undefined || headers.get("upgrade")?.toLowerCase() !== "websocket") return undefined;
  return (headers.get("sec-websocket-protocol") ?? "").split(",").map((protocol) => protocol.trim());
}
