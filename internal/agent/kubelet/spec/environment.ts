import type { Container, EnvFromSource, EnvVarSource, Pod, Service } from "../../../api/generated/core-v1.ts";
import { hostAndPort } from "../../../net/ip.ts";
import { podFieldValue, type ResourceList, resourceFieldValue } from "../../volumes/downward-api.ts";
import type { PodObjects } from "../../volumes/projection.ts";

export type Environment = ReadonlyMap<string, string>;

export interface EnvironmentSources {
  objects: PodObjects;
  /** Of any namespace. */
  services: readonly Service[];
  allocatable: ResourceList;
}

/** `env` wins over `envFrom`, and both over the Services' variables. A value may refer to any that came before it. */
export async function resolveEnvironment(
  pod: Pod,
  container: Container,
  from: EnvironmentSources,
): Promise<Environment> {
  const { envFrom = [], env = [] } = container;
  const [imported, referenced] = await Promise.all([
    Promise.all(envFrom.map((source) => importedVariables(source, from.objects))),
    Promise.all(env.map(({ valueFrom }) => valueFrom && referencedValue(pod, container, valueFrom, from))),
  ]);
  const variables = new Map([...serviceVariables(pod, from.services), ...imported.flat()]);
  env.forEach(({ name, value = "", valueFrom }, index) => {
    const resolved = valueFrom ? referenced[index] : expandReferences(value, variables);
    if (resolved !== undefined) variables.set(name, resolved);
  });
  return variables;
}

/** Replaces `$(NAME)` where NAME is set, and `$$` by `$`. */
export function expandReferences(text: string, variables: Environment): string {
  // Past the last bracket no reference can close, and looking for one at each "$(" would take quadratic time.
  const end = text.lastIndexOf(")") + 1;
  const expanded = text
    .slice(0, end)
    .replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
      name === undefined ? "$" : (variables.get(name) ?? whole),
    );
  return expanded + text.slice(end).replace(/\$\$/g, "$");
}

function serviceVariables({ metadata, spec }: Pod, services: readonly Service[]): [string, string][] {
  const reachable = services.filter((service) => service.spec.clusterIP && service.spec.clusterIP !== "None");
  const apiServer = reachable.filter(
    (service) => service.metadata.namespace === "default" && service.metadata.name === "kubernetes",
  );
  const neighbours =
    spec.enableServiceLinks === false
      ? []
      : reachable.filter((service) => service.metadata.namespace === metadata.namespace);
  return [...apiServer, ...neighbours].flatMap(variablesOfService);
}

function variablesOfService({ metadata, spec: { clusterIP = "", ports = [] } }: Service): [string, string][] {
  const variableName = (name: string): string => name.toUpperCase().replaceAll("-", "_");
  const prefix = variableName(metadata.name);
  const variables: [string, string][] = [[`${prefix}_SERVICE_HOST`, clusterIP]];
  ports.forEach(({ name, port, protocol = "TCP" }, index) => {
    const scheme = protocol.toLowerCase();
    const url = `${scheme}://${hostAndPort(clusterIP, port)}`;
    const link = `${prefix}_PORT_${port}_${protocol}`;
    if (index === 0) variables.push([`${prefix}_SERVICE_PORT`, String(port)], [`${prefix}_PORT`, url]);
    if (name) variables.push([`${prefix}_SERVICE_PORT_${variableName(name)}`, String(port)]);
    variables.push([link, url], [`${link}_PROTO`, scheme], [`${link}_PORT`, String(port)], [`${link}_ADDR`, clusterIP]);
  });
  return variables;
}

async function importedVariables(
  { prefix = "", configMapRef, secretRef }: EnvFromSource,
  objects: PodObjects,
): Promise<[string, string][]> {
  const values = await readValues(objects, configMapRef ? "ConfigMap" : "Secret", configMapRef ?? secretRef ?? {});
  return [...values].map(([key, value]) => [prefix + key, value]);
}

async function referencedValue(
  pod: Pod,
  container: Container,
  source: EnvVarSource,
  from: EnvironmentSources,
): Promise<string | undefined> {
  const { fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef } = source;
  if (fieldRef) return podFieldValue(pod, fieldRef.fieldPath);
  if (resourceFieldRef) {
    const containerName = resourceFieldRef.containerName || container.name;
    return resourceFieldValue(pod, { ...resourceFieldRef, containerName }, from.allocatable);
  }
  const selector = configMapKeyRef ?? secretKeyRef;
  if (selector === undefined) return "";
  const kind = configMapKeyRef ? "ConfigMap" : "Secret";
  const value = (await readValues(from.objects, kind, selector)).get(selector.key);
  if (value !== undefined || selector.optional) return value;
  throw new Error(`couldn't find key ${selector.key} in ${kind} ${pod.metadata.namespace}/${selector.name}`);
}

async function readValues(
  objects: PodObjects,
  kind: "ConfigMap" | "Secret",
  { name = "", optional }: { name?: string; optional?: boolean },
): Promise<Environment> {
  const found = await (kind === "Secret" ? objects.secret(name) : objects.configMap(name));
  if (found === undefined && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
  const decode = (text: string): string => (kind === "Secret" ? Buffer.from(text, "base64").toString() : text);
  return new Map(Object.entries(found?.data ?? {}).map(([key, text]) => [key, decode(text ?? "")]));
}
