import type { Pod, ResourceFieldSelector } from "../../api/generated/core-v1.ts";
import { compareBytes, own } from "../../api/json.ts";
import { allContainers } from "../../api/pod.ts";
import { millisOf, unitsOf } from "../../api/quantity.ts";

export type ResourceList = Readonly<Record<string, string>>;

/** The text of one of the pod's own fields, for a variable or a file. */
export function podFieldValue({ metadata, spec, status }: Pod, fieldPath: string): string {
  const [, map, key] = /^metadata\.(labels|annotations)(?:\['(.*)'\])?$/.exec(fieldPath) ?? [];
  if (map === "labels" || map === "annotations") {
    return key === undefined ? renderPairs(metadata[map]) : (own(metadata[map], key) ?? "");
  }
  const value = own(
    {
      "metadata.name": metadata.name,
      "metadata.namespace": metadata.namespace,
      "metadata.uid": metadata.uid,
      "spec.nodeName": spec.nodeName ?? "",
      "spec.host": spec.nodeName ?? "",
      "spec.serviceAccountName": spec.serviceAccountName ?? "",
      "status.hostIP": status.hostIP ?? "",
      "status.hostIPs": (status.hostIPs ?? []).map(({ ip }) => ip).join(","),
      "status.podIP": status.podIP ?? "",
      "status.podIPs": (status.podIPs ?? []).map(({ ip }) => ip).join(","),
    },
    fieldPath,
  );
  if (value === undefined) throw new Error(`unsupported fieldPath: ${fieldPath}`);
  return value;
}

/** A request or limit in units of the divisor, rounded up. Where there is no limit, the node's size is the limit. */
export function resourceFieldValue(pod: Pod, selector: ResourceFieldSelector, allocatable: ResourceList): string {
  const container = allContainers(pod.spec).find(({ name }) => name === selector.containerName);
  if (container === undefined) throw new Error(`container ${JSON.stringify(selector.containerName)} not found`);
  const [, side, name = ""] = /^(limits|requests)\.(.+)$/.exec(selector.resource) ?? [];
  if (side !== "limits" && side !== "requests") throw new Error(`unsupported container resource: ${selector.resource}`);
  const scaled = name === "cpu" ? millisOf : unitsOf;
  const stated = scaled(own(container.resources[side], name));
  const fallback = side === "limits" ? scaled(own(pod.spec.resources?.limits, name) ?? own(allocatable, name)) : 0n;
  const divisor = scaled(selector.divisor) || scaled("1");
  return String(((stated || fallback) + divisor - 1n) / divisor);
}

function renderPairs(pairs: Readonly<Record<string, string>> = {}): string {
  return Object.entries(pairs)
    .sort(([a], [b]) => compareBytes(a, b))
    .map(([key, value]) => `${key}=${quoteAsGo(value)}`)
    .join("\n");
}

const SHORT_ESCAPES = new Map([...'\x07\b\f\n\r\t\v"\\'].map((char, index) => [char, 'abfnrtv"\\'[index]]));

// Readers of these files unquote by Go's rules, which differ from JSON's for control characters.
function quoteAsGo(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (char) => {
    const code = char.codePointAt(0) ?? 0;
    const [letter, digits] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return `\\${SHORT_ESCAPES.get(char) ?? letter + code.toString(16).padStart(digits, "0")}`;
  });
  return `"${escaped}"`;
}
