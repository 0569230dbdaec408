import { type FieldError, forbidden, notSupported } from "../../../api/field-error.ts";
import { type FieldRequirement, parseFieldSelector } from "../../../api/field-selector.ts";
import { own } from "../../../api/json.ts";
import { matchesRequirements, parseSelector } from "../../../api/labels.ts";
import { type Key, type KubeObject, parseKey, type StoredMeta } from "../../../api/object.ts";
import { badRequestError } from "../../../api/status.ts";
import { namespaceOf, type Trigger } from "../cache/collection.ts";
import type { Entry } from "../cache/entry.ts";
import { booleanParameter, refuseOptions } from "./options.ts";
import type { Scope } from "./scope.ts";
import type { Strategy } from "./strategy.ts";

/** Which objects a list or a watch is about. */
export interface Selection {
  /** Whether it is all of the namespace, or all there are. */
  isEverything: boolean;
  /** Set where only one key can match. */
  onlyKey: Key | undefined;
  /** Whether `matches` looks past the metadata, and so needs its entry fetched. */
  readsObjects: boolean;
  /** A quick test that all which match pass, so that a write wakes few of many watchers. */
  trigger: Trigger | undefined;
  matches(entry: Entry): boolean;
  matchesObject(object: KubeObject): boolean;
}

/** An object whose parts are decoded only if the selection needs them. */
interface Candidate {
  key(): Key;
  metadata(): StoredMeta;
  object(): KubeObject;
}

export function parseSelection(scope: Scope): Selection {
  const { request, kind, namespace, name } = scope;
  const labels = parseSelector(request.query.get("labelSelector") ?? "");
  const fields = parseFieldSelector(request.query.get("fieldSelector") ?? "").filter(
    ({ field, value }) => field || value,
  );
  // A name that the request was authorised for bounds it, however that name was given.
  if (name !== "") fields.unshift({ field: "metadata.name", equals: true, value: name });
  const fieldTests = fields.map((requirement) => fieldTest(requirement, kind.strategy));
  const matches = (candidate: Candidate): boolean =>
    (namespace === "" || candidate.key().namespace === namespace) &&
    fieldTests.every((test) => test(candidate)) &&
    (labels.length === 0 || matchesRequirements(labels, candidate.metadata().labels));
  const isEverything = labels.length === 0 && fields.length === 0;
  return {
    isEverything,
    trigger: triggerOf(scope, fields),
    readsObjects: fields.some(({ field }) => own(kind.strategy.selectableFields, field) !== undefined),
    onlyKey: name !== "" && (namespace !== "" || !kind.resource.namespaced) ? { namespace, name } : undefined,
    matches: (entry) =>
      isEverything
        ? namespace === "" || namespaceOf(entry.key) === namespace
        : matches({
            key: () => parseKey(entry.key),
            metadata: () => entry.metadata,
            object: () => kind.objectOf(entry),
          }),
    matchesObject: (object) =>
      matches({ key: () => object.metadata, metadata: () => object.metadata, object: () => object }),
  };
}

function triggerOf({ kind, namespace }: Scope, fields: readonly FieldRequirement[]): Trigger | undefined {
  for (const { field, equals, value } of fields) {
    if (!equals) continue;
    if (field === "metadata.name") return { id: field, read: ({ key }) => key.slice(key.indexOf("/") + 1), value };
    const read = kind.needsFetching ? undefined : own(kind.strategy.selectableFields, field);
    if (read !== undefined) return { id: `${kind.serial} ${field}`, read: (it) => read(kind.objectOf(it)), value };
  }
  return namespace === "" ? undefined : { id: "namespace", read: ({ key }) => namespaceOf(key), value: namespace };
}

function fieldTest(
  { field, equals, value }: FieldRequirement,
  { resource, selectableFields }: Strategy,
): (candidate: Candidate) => boolean {
  if (field === "metadata.name") return ({ key }) => (key().name === value) === equals;
  const knowsNamespace = resource.namespaced || selectableFields === undefined;
  if (field === "metadata.namespace" && knowsNamespace)
    return ({ key }) => ((key().namespace ?? "") === value) === equals;
  const read = own(selectableFields, field);
  if (read === undefined) throw badRequestError(`field label not supported: ${field}`);
  return (candidate) => (read(candidate.object()) === value) === equals;
}

const MATCH = "resourceVersionMatch";

/** Refuses the combinations of options that have no meaning. */
export function validateListOptions({ request: { query }, cluster }: Scope, verb: "list" | "watch"): void {
  const match = query.get(MATCH) ?? "";
  const version = query.get("resourceVersion") ?? "";
  const sendsInitial = booleanParameter(query, "sendInitialEvents") !== undefined;
  const allowed = verb === "watch" ? ["NotOlderThan"] : ["Exact", "NotOlderThan"];
  // A watch that names no version implies a match.
  const hasMatch = match !== "" || (verb === "watch" && (version === "" || version === "0"));
  const rules: [broken: boolean, error: FieldError][] = [
    [match !== "" && !allowed.includes(match), notSupported(MATCH, match, allowed)],
    [hasMatch && Boolean(query.get("continue")), forbidden(MATCH, "cannot go with continue")],
  ];
  if (verb === "watch") {
    const isDefaulted = !sendsInitial && match === "";
    rules.push(
      [
        sendsInitial && match !== "NotOlderThan",
        forbidden(MATCH, "must be NotOlderThan when sendInitialEvents is set"),
      ],
      [
        sendsInitial && cluster.settings.disabledGates.has("WatchList"),
        forbidden("sendInitialEvents", "needs the feature gate WatchList"),
      ],
      [!sendsInitial && !isDefaulted, forbidden(MATCH, "needs sendInitialEvents in a watch")],
    );
  } else {
    rules.push(
      [match !== "" && version === "", forbidden(MATCH, "needs a resourceVersion")],
      [match === "Exact" && version === "0", forbidden(MATCH, 'cannot be Exact for the resourceVersion "0"')],
      [sendsInitial, forbidden("sendInitialEvents", "is for watches alone")],
    );
  }
  refuseOptions(
    "ListOptions",
    rules.flatMap(([broken, error]) => (broken ? [error] : [])),
  );
}
