import type { Node } from "../../api/generated/core-v1.ts";
import type { InformerDeps } from "../../client/informer.ts";

export interface CsiDeps extends InformerDeps {
  config: { nodeName: string };
  node: {
    registered(signal: AbortSignal): Promise<Node>;
    subscribe(listener: (node: Node, old: Node | undefined) => void): () => void;
  };
}
