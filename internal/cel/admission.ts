import * as cel from "./index.ts";
import { type CelType, DYN, INT, listType, mapType, objectType, STRING, TIMESTAMP } from "./types.ts";

/** Where an expression stands, which decides what it sees and what it must give. */
export type ExpressionUse = "matchCondition" | "variable" | "validation" | "message" | "auditAnnotation";

export interface ExpressionScope {
  /** Whether the policy has a `paramKind`. */
  hasParams?: boolean;
  /** Set if the policy has `variables`. */
  variables?: PolicyVariables;
  /** Whether the expression is already in the store. */
  stored?: boolean;
}

const RESULT_TYPES: Record<ExpressionUse, CelType[] | undefined> = {
  matchCondition: [cel.BOOL],
  variable: undefined,
  validation: [cel.BOOL],
  message: [STRING],
  auditAnnotation: [STRING, cel.NULL],
};

/** Unlike a custom resource's, these fields have no escaped names such as `__namespace__`. */
function struct(name: string, fields: Record<string, CelType>): CelType {
  const named = Object.entries(fields).map(([jsonName, type]) => [jsonName, { jsonName, type }] as const);
  return { ...objectType(name, {}), fields: new Map(named) };
}

const STRINGS = listType(STRING);
const strings = (...names: string[]) => Object.fromEntries(names.map((name) => [name, STRING]));
const KIND = struct("kubernetes.GroupVersionKind", strings("group", "version", "kind"));
const RESOURCE = struct("kubernetes.GroupVersionResource", strings("group", "version", "resource"));

const REQUEST = struct("kubernetes.AdmissionRequest", {
  ...strings("name", "namespace", "operation", "subResource", "requestSubResource"),
  kind: KIND,
  requestKind: KIND,
  resource: RESOURCE,
  requestResource: RESOURCE,
  userInfo: struct("kubernetes.UserInfo", {
    ...strings("username", "uid"),
    groups: STRINGS,
    extra: mapType(STRING, STRINGS),
  }),
  dryRun: cel.BOOL,
  options: DYN,
});

const NAMESPACE = struct("kubernetes.Namespace", {
  metadata: struct("kubernetes.NamespaceMetadata", {
    // Upstream declares `UID`, which no namespace has, and so refuses `uid`.
    ...strings("name", "generateName", "namespace", "UID", "resourceVersion"),
    labels: mapType(STRING, STRING),
    annotations: mapType(STRING, STRING),
    creationTimestamp: TIMESTAMP,
    deletionTimestamp: TIMESTAMP,
    deletionGracePeriodSeconds: INT,
    generation: INT,
    finalizers: STRINGS,
  }),
  spec: struct("kubernetes.NamespaceSpec", { finalizers: STRINGS }),
  status: struct("kubernetes.NamespaceStatus", {
    phase: STRING,
    conditions: listType(
      struct("kubernetes.NamespaceCondition", {
        ...strings("type", "status", "reason", "message"),
        lastTransitionTime: TIMESTAMP,
      }),
    ),
  }),
});

export function admissionEnvironment(use: ExpressionUse, scope: ExpressionScope): cel.Environment {
  const variables = {
    object: DYN,
    oldObject: DYN,
    request: REQUEST,
    namespaceObject: NAMESPACE,
    ...(scope.hasParams && { params: DYN }),
    ...(use !== "message" && { authorizer: cel.AUTHORIZER, "authorizer.requestResource": cel.RESOURCE_CHECK }),
    ...(use !== "matchCondition" && scope.variables && { variables: scope.variables.type }),
  };
  return { variables, resultTypes: RESULT_TYPES[use], stored: scope.stored };
}

export function compileAdmissionExpression(
  source: string,
  use: ExpressionUse,
  scope: ExpressionScope,
): cel.Compilation {
  return cel.compile(source, admissionEnvironment(use, scope));
}

/** The type of `variables`. Add each once it is compiled, since a variable sees only those before it. */
export class PolicyVariables {
  readonly #fields = new Map<string, cel.Field>();
  readonly type: CelType = { ...struct("kubernetes.variables", {}), fields: this.#fields };

  add(name: string, type: CelType = DYN): void {
    this.#fields.set(name, { jsonName: name, type: asVariable(type) });
  }
}

/** Objects, optionals and the libraries' types become `dyn` in a variable. */
function asVariable(type: CelType): CelType {
  if (type.kind === "list" || type.kind === "map") return { ...type, params: type.params.map(asVariable) };
  return type.kind === "scalar" || type.kind === "time" || type.kind === "null" ? type : DYN;
}
