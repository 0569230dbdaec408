import { hash } from "node:crypto";
import { conform } from "../../../api/codec/conform.ts";
import { readYamlDocuments } from "../../../api/codec/yaml.ts";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { dnsLabelErrors, dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import { allContainers } from "../../../api/pod.ts";
import { setPodDefaults } from "../../../api/pod-defaults/pod.ts";
import { referencesOf } from "../../../api/pod-references.ts";
import { structForResource } from "../../../api/schema.ts";
import { SOURCE_ANNOTATION } from "../pods/priority.ts";

const HASH_ANNOTATION = "kubernetes.io/config.hash";
const APPARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/";

/** The pods in a file, as this node runs them. A pod's UID follows from its fields, not from how they are written. */
export function parseStaticPods(text: string, nodeName: string): Pod[] {
  const { value: documents, complaints } = readYamlDocuments(text);
  const pods = documents.map((document) => {
    if (!isRecord(document) || document.kind !== "Pod" || document.apiVersion !== "v1") {
      throw new Error('it must hold pods, each with "apiVersion: v1" and "kind: Pod"');
    }
    return conform<Pod>(structForResource(PODS), { ...document, status: {} }, complaints);
  });
  if (complaints.length > 0) throw new Error(complaints.join("; "));
  return pods.map((pod) => localise(pod, nodeName));
}

function localise(pod: Pod, nodeName: string): Pod {
  const { name, labels, annotations } = pod.metadata;
  if (!name) throw new Error("metadata.name is missing");
  if (!pod.spec.containers?.length) throw new Error("spec.containers is missing");
  const namespace = pod.metadata.namespace || "default";
  // Before the defaults, so that a new one in a later release restarts nothing.
  const fields = JSON.stringify([nodeName, namespace, name, labels, annotations, pod.spec], sorted);
  const uid = hash("sha256", fields).slice(0, 32);
  setPodDefaults(pod);
  pod.metadata = {
    ...{ name: `${name}-${nodeName}`, namespace, uid, labels },
    annotations: { ...annotations, [HASH_ANNOTATION]: uid, [SOURCE_ANNOTATION]: "file" },
  } as unknown as Pod["metadata"];
  pod.spec.nodeName = nodeName;
  pod.spec.tolerations = [...(pod.spec.tolerations ?? []), { operator: "Exists", effect: "NoExecute" }];
  check(pod);
  return pod;
}

function sorted(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** What the node itself depends on. The API server checks the rest when it is given the mirror. */
function check(pod: Pod): void {
  const { metadata, spec } = pod;
  const checkNames = (what: string, names: string[], rule: NameRule): void => {
    for (const [index, name] of names.entries()) {
      const [why] = names.indexOf(name) < index ? ["is used twice"] : rule(name);
      if (why !== undefined) throw new Error(`the ${what} ${JSON.stringify(name)} ${why}`);
    }
  };
  const namesOf = (items: readonly { name: string }[] = []): string[] => items.map(({ name }) => name);
  checkNames("pod's name", [metadata.name], dnsSubdomainErrors);
  checkNames("namespace", [metadata.namespace], dnsLabelErrors);
  checkNames("container's name", namesOf(allContainers(spec)), dnsLabelErrors);
  checkNames("volume's name", namesOf(spec.volumes), dnsLabelErrors);
  const [plural] = Object.entries(referencesOf(pod)).find(([, names]) => names.length > 0) ?? [];
  const wantsToken = spec.volumes?.some(({ projected }) => projected?.sources?.some((it) => it.serviceAccountToken));
  if (plural !== undefined || wantsToken) {
    throw new Error(`a static pod cannot use ${plural ?? "tokens"}, since it runs without the API server`);
  }
  if (Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith(APPARMOR_ANNOTATION))) {
    throw new Error("AppArmor annotations are not supported here: use securityContext.appArmorProfile");
  }
}
