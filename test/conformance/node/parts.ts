import { PODS } from "../../../internal/api/generated/core-v1.ts";

export { hook, lines, mounted, WAIT, waiting } from "../../e2e/node/parts.ts";

export const scratch = (name) => ({ name, emptyDir: {} });
export const ended = (exitCode, rest = {}) => ({ state: { terminated: { exitCode, ...rest } } });

export function patchStrategically(t, resource, name, body, subresource?: string) {
  return t.client.patch(resource, t.keyOf(resource, name), { type: "strategic", body }, { subresource });
}

export async function removePod(t, name) {
  await t.delete(PODS, name);
  await t.untilGone(PODS, name);
}

/** Each status that a pod has had, from a record of the namespace's pods. */
export async function statusesOf(record, name) {
  return (await record.seen()).filter(({ object }) => object.metadata.name === name).map(({ object }) => object.status);
}
