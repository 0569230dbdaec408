export interface ImageReference {
  /** With its port, if it has one. */
  registry: string;
  path: string;
  /** The name as written, with `:latest` where it has neither tag nor digest. */
  tagged: string;
  /** `@DIGEST` where it has one, or else `:TAG`. */
  version: string;
}

const MAX_LENGTH = 512;
const REGISTRY = /^(?:[a-z\d][a-z\d.-]*|\[[a-f\d:]+\])(?::\d+)?$/i;
const PATH_SEGMENT = /^[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*$/;
const PARTS = /^([^@]*?)(:\w[\w.-]{0,127})?(@[a-z][a-z\d+._-]*:[a-f\d]{32,})?$/i;

/** Undefined if the text is no image name. */
export function parseImageReference(text: string): ImageReference | undefined {
  const [, name, tag, digest] = (text.length <= MAX_LENGTH && PARTS.exec(text)) || [];
  if (name === undefined) return undefined;
  const [first = "", ...rest] = name.split("/");
  const hasRegistry = rest.length > 0 && (/[.:A-Z]/.test(first) || first === "localhost");
  const segments = hasRegistry ? rest : [first, ...rest];
  const registry = canonicalRegistry(hasRegistry ? first : "docker.io");
  if (!REGISTRY.test(registry) || !segments.every((segment) => PATH_SEGMENT.test(segment))) return undefined;
  if (registry === "docker.io" && segments.length === 1) segments.unshift("library");
  const tagged = (tag ?? digest) ? text : `${text}:latest`;
  return { registry, path: segments.join("/"), tagged, version: digest ?? tag ?? ":latest" };
}

/** The name under which the runtime lists the image. */
export function fullNameOf({ registry, path, version }: Omit<ImageReference, "tagged">): string {
  return `${registry}/${path}${version}`;
}

export function isRegistry(text: string): boolean {
  return REGISTRY.test(text);
}

export function canonicalRegistry(host: string): string {
  return /^(?:index|registry-1)\.docker\.io$/.test(host) ? "docker.io" : host;
}
