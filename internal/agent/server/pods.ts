import type { Pod } from "../../api/generated/core-v1.ts";
import type { Key } from "../../api/object.ts";

/**
 * All that the kubelet's server knows of the kubelet. Each pod comes with the newest status that the kubelet has worked
 * out, sent or not: logs are found by its `containerID`s. What runs is asked of the runtime, by the label
 * `io.kubernetes.pod.uid` on sandboxes and containers.
 */
export interface NodePods {
  get(key: Key): Pod | undefined;
  list(): Pod[];
}
