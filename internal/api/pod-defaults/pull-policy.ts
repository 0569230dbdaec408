const REFERENCE =
  /^([^@]+?)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}))?$/;
const HOST_LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
const REGISTRY = new RegExp(`^(?:${HOST_LABEL}(?:\\.${HOST_LABEL})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?$`);
const PATH_SEGMENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const MAX_PATH_LENGTH = 255;
const MAX_REFERENCE_LENGTH = 1024;

/** An image that may move, which is one tagged `latest` or not pinned at all, is pulled for each start. */
export function defaultPullPolicy(image = ""): "Always" | "IfNotPresent" {
  const [, name, tag, digest] = (image.length <= MAX_REFERENCE_LENGTH && REFERENCE.exec(image)) || [];
  if (name === undefined || /^[0-9a-f]{64}$/.test(image) || !isRepository(name)) return "IfNotPresent";
  return tag === "latest" || (tag === undefined && digest === undefined) ? "Always" : "IfNotPresent";
}

function isRepository(name: string): boolean {
  const [first = "", ...rest] = name.split("/");
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first) && REGISTRY.test(first);
  const written = hasRegistry ? rest : [first, ...rest];
  const isOfficial = written.length === 1 && (!hasRegistry || /^(?:index\.)?docker\.io$/.test(first));
  const path = isOfficial ? ["library", ...written] : written;
  return path.every((segment) => PATH_SEGMENT.test(segment)) && path.join("/").length <= MAX_PATH_LENGTH;
}
