import { isRecord } from "../api/json.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { KUBELET_FLAG, KUBELET_SETTINGS } from "./kubelet-arguments.ts";
import { readSettingsFile } from "./settings-file.ts";
import { splitPair } from "./values.ts";

const HEADER = new Map([
  ["apiVersion", "kubelet.config.k8s.io/v1beta1"],
  ["kind", "KubeletConfiguration"],
]);
const NAME_BY_KEY = new Map([
  ...Object.values(KUBELET_SETTINGS).map(({ key, name }) => [key, name] as const),
  ["featureGates", "feature-gates"],
]);

/** Puts the settings of the KubeletConfiguration that `config=FILE` names before the others, which so outrank them. */
export async function withKubeletFile(texts: readonly string[] = []): Promise<string[]> {
  const [, file] =
    texts.map((text) => splitPair(text.replace(/^--/, ""))).findLast(([name]) => name === "config") ?? [];
  if (!file) return [...texts];
  const options = { mayBeAbsent: false, flag: `${KUBELET_FLAG} config=FILE`, example: "maxPods: 250" };
  const entries = (await readSettingsFile(file, options)).filter(([key, value]) => HEADER.get(key) !== value);
  return [...entries.flatMap(([key, value]) => argumentsOf(file, key, value)), ...texts];
}

function argumentsOf(file: string, key: string, value: unknown): string[] {
  if (value === "" || value === null) return [];
  const name = NAME_BY_KEY.get(key);
  if (name !== undefined) return [`${name}=${textOf(file, key, value)}`];
  if (isRecord(value)) return Object.entries(value).flatMap(([inner, it]) => argumentsOf(file, `${key}.${inner}`, it));
  const header = HEADER.get(key);
  throw new OperatorError(`${file} sets ${key}${header ? " to another value" : ""}, which is not supported`, {
    fix: header ? `give ${header}` : `leave it out: proa takes ${[...NAME_BY_KEY.keys()].sort().join(", ")}`,
  });
}

function textOf(file: string, key: string, value: unknown): string {
  const separator = key === "evictionHard" || key === "evictionSoft" ? "<" : "=";
  const items = isRecord(value) ? Object.entries(value) : [value].flat().map((item) => [item]);
  if (items.flat().every((part) => typeof part === "string")) return items.map((it) => it.join(separator)).join();
  throw new OperatorError(`${file} has a value for ${key} that cannot be used`, {
    fix: "give one value, or a list or map of plain values",
  });
}
