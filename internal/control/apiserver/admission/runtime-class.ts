import { PODS, type PodSpec, type Toleration } from "../../../api/generated/core-v1.ts";
import { RUNTIME_CLASSES, type RuntimeClass } from "../../../api/generated/node-v1.ts";
import { clone, own, semanticEqual } from "../../../api/json.ts";
import { sameSpec } from "../../resources/pod/equality.ts";
import { find } from "./look-up.ts";
import { type AdmissionPlugin, type AdmissionRequest, createdObject } from "./plugin.ts";
import { refusal } from "./refusal.ts";

/** Each is compared with every other. A redundant one does no harm, so a longer list is left as it is. */
const MAX_TOLERATIONS_COMPARED = 500;

/** Gives a pod its class's overhead, node selector and tolerations. Nothing else may set an overhead. */
export const runtimeClass: AdmissionPlugin = {
  name: "RuntimeClass",
  mutate(request) {
    const spec = createdObject(request, PODS)?.spec;
    return spec?.runtimeClassName === undefined ? undefined : applyClass(request, spec);
  },
  validate(request) {
    const spec = createdObject(request, PODS)?.spec;
    if (spec === undefined || (spec.runtimeClassName ?? spec.overhead) === undefined) return;
    return classOf(request, spec).then((found) => requireOverhead(request, spec, found));
  },
};

async function applyClass(request: AdmissionRequest, spec: PodSpec): Promise<void> {
  const found = await classOf(request, spec);
  if (found?.overhead?.podFixed) {
    if (spec.overhead) requireOverhead(request, spec, found);
    spec.overhead = { ...found.overhead.podFixed };
  }
  if (found?.scheduling === undefined) return;
  const { nodeSelector = {}, tolerations = [] } = found.scheduling;
  for (const [key, value] of Object.entries(nodeSelector)) {
    if ((own(spec.nodeSelector, key) ?? value) === value) continue;
    throw refusal(request, `spec.nodeSelector[${key}] conflicts with the RuntimeClass, which needs "${value}"`);
  }
  spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector };
  spec.tolerations = withoutRedundant([...(spec.tolerations ?? []), ...clone(tolerations)]);
}

async function classOf(
  request: AdmissionRequest,
  { runtimeClassName: name }: PodSpec,
): Promise<RuntimeClass | undefined> {
  if (name === undefined) return undefined;
  const found = await find(request.cluster, RUNTIME_CLASSES, { name });
  if (found === undefined) throw refusal(request, `pod rejected: RuntimeClass ${JSON.stringify(name)} not found`);
  return found;
}

function requireOverhead(request: AdmissionRequest, { overhead }: PodSpec, found: RuntimeClass | undefined): void {
  if (sameSpec({ overhead }, { overhead: found?.overhead?.podFixed })) return;
  throw refusal(request, "pod rejected: spec.overhead must be left out, or be that of the pod's RuntimeClass");
}

function withoutRedundant(all: Toleration[]): Toleration[] {
  if (all.length > MAX_TOLERATIONS_COMPARED) return all;
  const kept: Toleration[] = [];
  for (const [index, toleration] of all.entries()) {
    const later = all.slice(index + 1).filter((other) => !semanticEqual(other, toleration));
    if (![...kept, ...later].some((other) => includes(other, toleration))) kept.push(toleration);
  }
  return kept;
}

/** Whether `wide` tolerates all that `narrow` does, for at least as long. */
function includes(wide: Toleration, narrow: Toleration): boolean {
  if (semanticEqual(wide, narrow)) return true;
  const anyValue = wide.operator === "Exists";
  if (wide.key !== narrow.key && (wide.key || !anyValue)) return false;
  if (wide.effect && wide.effect !== narrow.effect) return false;
  const [wideSeconds, narrowSeconds] = [wide.tolerationSeconds ?? Infinity, narrow.tolerationSeconds ?? Infinity];
  if (wide.effect === "NoExecute" && narrowSeconds > wideSeconds) return false;
  return anyValue || (narrow.operator === "Equal" && wide.value === narrow.value);
}
