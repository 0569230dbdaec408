import { NODES } from "../../api/generated/core-v1.ts";
import { RUNTIME_CLASSES } from "../../api/generated/node-v1.ts";
import { KNOWN_RUNTIMES } from "../../api/runtime-handlers.ts";
import { ignoring } from "../../api/status.ts";
import { Informer, type InformerDeps } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { runAll } from "../../lifecycle/run.ts";

/**
 * Makes a RuntimeClass for each known runtime that a node has, since a node may not. It does so once in a server's
 * life, and leaves one that exists alone.
 */
export function runRuntimeClasses(deps: InformerDeps, signal: AbortSignal): Promise<void> {
  const nodes = new Informer(deps, NODES);
  const queue = new WorkQueue(deps);
  const awaited = new Set(Object.keys(KNOWN_RUNTIMES));
  nodes.subscribe(({ current }) => {
    for (const { name = "" } of current?.status.runtimeHandlers ?? []) if (awaited.delete(name)) queue.add(name);
  });
  const create = async (name: string, own: AbortSignal): Promise<undefined> => {
    const runtimeClass = { metadata: { name }, handler: name };
    await ignoring("AlreadyExists", deps.client.create(RUNTIME_CLASSES, runtimeClass, { signal: own }));
  };
  return runAll([(own) => nodes.run(own), (own) => queue.run(create, own)], signal);
}
