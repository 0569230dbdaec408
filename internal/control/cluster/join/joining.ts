import { NODES, SECRETS } from "../../../api/generated/core-v1.ts";
import { ignoring } from "../../../api/status.ts";
import { authenticatedUser } from "../../../api/user.ts";
import { Informer, type InformerDeps } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { CA_PATH, JOIN_PREFIX } from "../../../join/protocol.ts";
import { runAll } from "../../../lifecycle/run.ts";
import type { ApiAccess, ApiServerOptions } from "../../apiserver/server.ts";
import { passwordKey } from "./node-password.ts";
import type { JoinDeps } from "./serve.ts";

/** Takes the requests of nodes that join. Its code loads with the first. */
export function joinInterceptor(deps: Omit<JoinDeps, "api" | "client">): ApiServerOptions["intercept"] {
  return (exchange, api) => {
    const { url } = exchange;
    if (url !== CA_PATH && !url.startsWith(JOIN_PREFIX)) return false;
    const client = api.clientFor(authenticatedUser("system:join"), "join");
    void import("./serve.ts").then(({ serveJoining }) => serveJoining({ ...deps, api, client }, exchange));
    return true;
  };
}

/** Frees the name of each Node that is deleted. An agent that is still there opens its tunnel again, and so takes it back. */
export function freeDeletedNames(deps: InformerDeps, { tunnels }: ApiAccess, signal: AbortSignal): Promise<void> {
  const nodes = new Informer(deps, NODES, { metadataOnly: true });
  const queue = new WorkQueue(deps);
  const deletedAt = new Map<string, number>();
  nodes.subscribe(({ current, object: { metadata } }) => {
    if (current !== undefined) return;
    deletedAt.set(metadata.name, Number(metadata.resourceVersion));
    queue.add(metadata.name);
  });
  const free = async (name: string): Promise<undefined> => {
    const { metadata } = (await ignoring("NotFound", deps.client.get(SECRETS, passwordKey(name), { signal }))) ?? {};
    // Another server may have freed it already, and the name been taken anew.
    if (metadata !== undefined && Number(metadata.resourceVersion) < (deletedAt.get(name) ?? 0)) {
      const preconditions = { uid: metadata.uid };
      await ignoring(["NotFound", "Conflict"], deps.client.delete(SECRETS, metadata, { preconditions, signal }));
    }
    deletedAt.delete(name);
    tunnels.drop(name);
  };
  return runAll([(own) => nodes.run(own), (own) => queue.run(free, own)], signal);
}
