import * as cel from "../../../cel/index.ts";
import { type CelType, DYN, INT, listType, mapType, objectType, STRING, TIMESTAMP } from "../../../cel/types.ts";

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

const STRINGS = listType(STRING);
const strings = (...names: string[]) => Object.fromEntries(names.map((name) => [name, STRING]));
const KIND = objectType("kubernetes.GroupVersionKind", strings("group", "version", "kind"));
const RESOURCE = objectType("kubernetes.GroupVersionResource", strings("group", "version", "resource"));

const REQUEST = objectType("kubernetes.AdmissionRequest", {
  ...strings("name", "namespace", "operation", "subResource", "requestSubResource"),
  kind: KIND,
  requestKind: KIND,
  resource: RESOURCE,
  requestResource: RESOURCE,
  userInfo: objectType("kubernetes.UserInfo", {
    ...strings("username", "uid"),
    groups: STRINGS,
    extra: mapType(STRING, STRINGS),
  }),
  dryRun: cel.BOOL,
  options: DYN,
});

const NAMESPACE = objectType("kubernetes.Namespace", {
  metadata: objectType("kubernetes.NamespaceMetadata", {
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
  spec: objectType("kubernetes.NamespaceSpec", { finalizers: STRINGS }),
  status: objectType("kubernetes.NamespaceStatus", {
    phase: STRING,
    conditions: listType(
      objectType("kubernetes.NamespaceCondition", {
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
  return { variables, stored: scope.stored };
}

/** Also holds the expression to the type that its use needs: `dyn` is not enough. */
export function compileAdmissionExpression(
  source: string,
  use: ExpressionUse,
  scope: ExpressionScope,
): cel.Compilation {
  const compiled = cel.compile(source, admissionEnvironment(use, scope));
  if (compiled.program === undefined) {
    const step = compiled.stage === "constants" ? "program instantiation" : "compilation";
    return { ...compiled, error: `${step} failed: ${compiled.error}` };
  }
  const { program } = compiled;
  const wanted = RESULT_TYPES[use];
  if (wanted?.some((type) => cel.isSameType(type, program.type)) ?? true) return { program };
  const problem = `must evaluate to ${wanted?.map(cel.formatType).join(" or ")} but got ${cel.formatType(program.type)}`;
  return { stage: "compilation", error: problem };
}

/** The type of `variables`. Add each once it is compiled, since a variable sees only those before it. */
export class PolicyVariables {
  readonly #fields = new Map<string, cel.Field>();
  readonly type: CelType = { ...objectType("kubernetes.variables", {}), fields: this.#fields };

  add(name: string, type: CelType = DYN): void {
    this.#fields.set(name, { jsonName: name, type: asVariable(type) });
  }
}

/** Objects, optionals and the libraries' types become `dyn` in a variable. */
function asVariable(type: CelType): CelType {
  if (type.kind === "list" || type.kind === "map") return { ...type, params: type.params.map(asVariable) };
  return type.kind === "scalar" || type.kind === "time" || type.kind === "null" ? type : DYN;
}
