import * as cel from "./index.ts";

/** The CEL of device selectors. Load it with `await import()`. */

const MAX_COST = 1_000_000;
const MAX_PROPERTIES = 32;

// An attribute is a bool, an integer, a string or a version. A selector may be one alone, but no other dynamic value.
const ATTRIBUTE = { ...cel.DYN, name: "google.protobuf.Any", maxSize: 64 };
const DOMAIN = { ...cel.STRING, maxSize: 63 };

function byDomainAndName(value: cel.CelType): cel.CelType {
  const byName = cel.mapType({ ...cel.STRING, maxSize: 32 }, value, { maxSize: MAX_PROPERTIES });
  return cel.mapType(DOMAIN, byName, { maxSize: MAX_PROPERTIES });
}

const DEVICE = cel.objectType("kubernetes.DRADevice", {
  driver: DOMAIN,
  attributes: byDomainAndName(ATTRIBUTE),
  capacity: byDomainAndName(cel.QUANTITY),
});

export function compileSelector(expression: string): cel.Compilation {
  const compiled = cel.compile(expression, { variables: { device: DEVICE }, bindings: true });
  if (compiled.program === undefined) return { ...compiled, error: `compilation failed: ${compiled.error}` };
  const { name } = compiled.program.type;
  if (name === cel.BOOL.name || name === ATTRIBUTE.name) return compiled;
  return { error: `must evaluate to bool, not ${name}`, stage: "compilation" };
}

export function isTooCostly(program: cel.Program): boolean {
  return program.estimateCost(maxSizeAt) > MAX_COST;
}

// An attribute has the same bound whether it is reached as `.name` or as `["name"]`.
function maxSizeAt(path: readonly string[]): number | undefined {
  if (path[0] !== "device") return undefined;
  const holder = cel.typeAt(DEVICE, path.slice(1, -1));
  return holder?.params[1] === ATTRIBUTE && path.at(-1) !== "@keys" ? ATTRIBUTE.maxSize : cel.maxSizeAt(DEVICE, path);
}
