import { type Binding, PODS } from "../../../api/generated/core-v1.ts";
import type { Client } from "../../../client/client.ts";
import type { Plugin } from "../framework.ts";

export function defaultBinder(client: Client): Plugin {
  return {
    name: "DefaultBinder",
    async bind({ pod, nodeName }, signal) {
      // The UID spares a new pod of the same name, which may need another node.
      const { namespace, name, uid } = pod.metadata;
      const binding = {
        apiVersion: "v1",
        kind: "Binding",
        metadata: { namespace, name, uid },
        target: { kind: "Node", name: nodeName },
      };
      await client.createOn<Binding, unknown>(PODS, pod.metadata, binding, { subresource: "binding", signal });
    },
  };
}
