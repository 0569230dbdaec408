import type { Pod } from "../../api/generated/core-v1.ts";
import type { Key } from "../../api/object.ts";

/**
 * All that the kubelet's server knows of the kubelet. Each pod comes with the newest status that the kubelet has worked
 * out, sent or not: containers are found by its `containerID`s, and the rest is asked of the runtime. A pod's sandbox is
 * found by the label `io.kubernetes.pod.uid`.
 */
export interface NodePods {
  get(key: Key): Pod | undefined;
  list(): Pod[];
}
