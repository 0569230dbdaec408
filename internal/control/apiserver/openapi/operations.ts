import { apiVersionOf } from "../../../api/object.ts";
import { structForResource, structOf } from "../../../api/schema.ts";
import type { SubresourceFacts } from "../../../api/schema-table.ts";
import { PATCH_MEDIA_TYPES } from "../../../client/transport.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import type { ServedKind } from "../registry/served-kind.ts";
import { customTypeName } from "./custom-schemas.ts";

/** What the API's URLs take and give, in terms that both versions of OpenAPI are rendered from. */
export interface Operation {
  path: string;
  method: string;
  id: string;
  tag: string;
  /** Discovery's operations have neither. */
  action?: string;
  kind?: Place["kind"];
  parameters: Parameter[];
  /** Types are struct ids, or names of opaque types. */
  body?: { type: string; required: boolean; mediaTypes: string[] };
  /** Text, where it has no type. */
  answer: { type: string | undefined; codes: number[]; mediaTypes: string[] };
}

export interface Parameter {
  name: string;
  in: "query" | "path";
  type: string;
}

// Their deletion gives the object, but generated clients have the signature that upstream documents.
const DOCUMENTED_AS_STATUS = ["Namespace", "CustomResourceDefinition"];
const ANY = ["*/*"];
const OBJECT_TYPES = Object.values(MEDIA_TYPES);
const TEXT_TYPES = [MEDIA_TYPES.json, MEDIA_TYPES.yaml];
const STREAM_TYPES = [...OBJECT_TYPES, `${MEDIA_TYPES.json};stream=watch`, `${MEDIA_TYPES.protobuf};stream=watch`];
const PROXY_METHODS = ["get", "put", "post", "delete", "options", "head", "patch"];
const QUERY_TYPES: Record<string, string> = { bool: "boolean", int32: "integer", int64: "integer" };

interface Place {
  path: string;
  /** The end of an operation's id, such as `NamespacedPodStatus`. */
  noun: string;
  kind: { group: string; kind: string; version: string };
}

export function operationsOf(served: ServedKind): Operation[] {
  const { facts, strategy } = served;
  const { group, version, plural, kind, namespaced, verbs } = facts;
  const root = `${group === "" ? "/api" : "/apis"}/${apiVersionOf(facts)}`;
  const path = `${root}${namespaced ? "/namespaces/{namespace}" : ""}/${plural}`;
  const collection = { path, noun: `${namespaced ? "Namespaced" : ""}${kind}`, kind: { group, kind, version } };
  const item = { ...collection, path: `${path}/{name}` };
  const everywhere = namespaced ? [{ ...collection, path: `${root}/${plural}`, noun: kind }] : [];
  const make = new Maker(served, strategy.deletion?.returnsObject === true && !DOCUMENTED_AS_STATUS.includes(kind));
  const watchPath = (place: Place): Place => ({ ...place, path: `${root}/watch${place.path.slice(root.length)}` });
  const byVerb: Record<string, () => Operation[]> = {
    list: () => [make.list(collection, ""), ...everywhere.map((place) => make.list(place, "ForAllNamespaces"))],
    watch: () =>
      served instanceof CustomKind
        ? []
        : [
            make.watch(watchPath(item), ""),
            make.watch(watchPath(collection), "List"),
            ...everywhere.map((place) => make.watch(watchPath(place), "ListForAllNamespaces")),
          ],
    create: () => [make.onObject("create", collection)],
    deletecollection: () => [make.deleteCollection(collection)],
  };
  const operations = [
    ...verbs.flatMap((verb) => byVerb[verb]?.() ?? [make.onObject(verb, item)]),
    ...facts.subresources.flatMap((subresource) => make.subresource(item, subresource)),
  ];
  return served instanceof CustomKind ? operations.map((it) => ({ ...asCustom(it), kind: item.kind })) : operations;
}

/** kubectl reads from these which kind of patch it may send. */
function asCustom({ body, answer, ...operation }: Operation): Operation {
  const isTaken = (type: string): boolean => type !== PATCH_MEDIA_TYPES.strategic;
  return {
    ...operation,
    body: body && { ...body, mediaTypes: body.mediaTypes === ANY ? TEXT_TYPES : body.mediaTypes.filter(isTaken) },
    answer: { ...answer, codes: operation.method === "patch" ? [200] : answer.codes, mediaTypes: TEXT_TYPES },
  };
}

class Maker {
  readonly #served: ServedKind;
  readonly #deleteReturnsObject: boolean;

  constructor(served: ServedKind, deleteReturnsObject: boolean) {
    this.#served = served;
    this.#deleteReturnsObject = deleteReturnsObject;
  }

  list(place: Place, suffix: string): Operation {
    const answer = {
      type: this.#typeOf({ ...place.kind, kind: this.#served.listKind }),
      codes: [200],
      mediaTypes: STREAM_TYPES,
    };
    return {
      ...this.#base("list", "get", "list", place, suffix),
      parameters: parametersOf(place, "ListOptions"),
      answer,
    };
  }

  watch(place: Place, suffix: string): Operation {
    const base = this.#base("watch", "get", suffix === "" ? "watch" : "watchlist", place, suffix);
    const answer = { type: "meta.v1.WatchEvent", codes: [200], mediaTypes: STREAM_TYPES };
    return { ...base, parameters: parametersOf(place, "ListOptions"), answer };
  }

  deleteCollection(place: Place): Operation {
    const base = this.#base("delete", "delete", "deletecollection", { ...place, noun: `Collection${place.noun}` });
    const parameters = parametersOf(place, "ListOptions", "DeleteOptions").filter(({ name }) => !/watch/i.test(name));
    const answer = { type: "meta.v1.Status", codes: [200], mediaTypes: OBJECT_TYPES };
    return { ...this.onObject("delete", place), ...base, parameters, answer };
  }

  onObject(verb: string, place: Place): Operation {
    const type = this.#typeOf(place.kind);
    const make = (
      names: [string, string],
      options: string[],
      codes: number[],
      body?: Operation["body"],
    ): Operation => ({
      ...this.#base(names[0], names[1], names[1], place),
      parameters: parametersOf(place, ...options),
      body,
      answer: {
        type: verb === "delete" && !this.#deleteReturnsObject ? "meta.v1.Status" : type,
        codes,
        mediaTypes: OBJECT_TYPES,
      },
    });
    const whole = { type, required: true, mediaTypes: ANY };
    switch (verb) {
      case "create":
        return make(["create", "post"], ["CreateOptions"], [200, 201, 202], whole);
      case "update":
        return make(["replace", "put"], ["UpdateOptions"], [200, 201], whole);
      case "patch":
        return make(["patch", "patch"], ["PatchOptions"], [200, 201], {
          ...whole,
          type: "Patch",
          mediaTypes: Object.values(PATCH_MEDIA_TYPES),
        });
      case "delete":
        return make(["delete", "delete"], ["DeleteOptions"], [200, 202], {
          ...whole,
          type: "meta.v1.DeleteOptions",
          required: false,
        });
      default:
        return make(["read", "get"], [], [200]);
    }
  }

  subresource(
    item: Place,
    { name, kind, group = item.kind.group, version = item.kind.version, verbs }: SubresourceFacts,
  ): Operation[] {
    const place = { path: `${item.path}/${name}`, noun: item.noun + capitalize(name), kind: { group, kind, version } };
    if (name === "log") {
      const answer = { type: undefined, codes: [200], mediaTypes: ["text/plain", ...OBJECT_TYPES] };
      return [{ ...this.onObject("get", place), parameters: parametersOf(place, "core.v1.PodLogOptions"), answer }];
    }
    if (!kind.endsWith("Options")) return verbs.map((verb) => this.onObject(verb, place));
    if (name !== "proxy") return ["get", "post"].map((method) => this.#connect(method, place));
    const withPath = { ...place, path: `${place.path}/{path}`, noun: `${place.noun}WithPath` };
    return [place, withPath].flatMap((each) => PROXY_METHODS.map((method) => this.#connect(method, each)));
  }

  #typeOf(kind: Place["kind"]): string {
    const served = this.#served;
    const isOwn = served instanceof CustomKind && kind.group === served.facts.group;
    return isOwn ? customTypeName(served, kind.kind) : structForResource(kind).id;
  }

  #connect(method: string, place: Place): Operation {
    return {
      ...this.#base("connect", method, "connect", { ...place, noun: capitalize(method) + place.noun }),
      parameters: parametersOf(place, this.#typeOf(place.kind)).filter(({ name }) => name !== "pretty"),
      answer: { type: undefined, codes: [200], mediaTypes: ANY },
    };
  }

  #base(prefix: string, method: string, action: string, { path, noun, kind }: Place, suffix = "") {
    const { group, version } = this.#served.facts;
    const id = `${prefix}${capitalize(nameOfGroup(group))}${capitalize(version)}${noun}${suffix}`;
    return { path, method, action, kind, id, tag: `${nameOfGroup(group)}_${version}` };
  }
}

export function nameOfGroup(group: string): string {
  return (group.replace(/\.k8s\.io$/, "") || "core").replace(/[.-]+(\w+)/g, (_, word: string) => capitalize(word));
}

/** Those in the path, and each field of these option types that a query can carry. */
function parametersOf({ path }: Place, ...optionTypes: string[]): Parameter[] {
  const fields = optionTypes.flatMap((type) => structOf(type.includes(".") ? type : `meta.v1.${type}`).fields);
  const inQuery = fields.filter(({ scalar }) => scalar !== undefined && scalar !== "Time");
  return [
    ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name = ""]): Parameter => ({ name, in: "path", type: "string" })),
    ...inQuery.map(({ name, facts }): Parameter => ({ name, in: "query", type: QUERY_TYPES[facts.type] ?? "string" })),
    { name: "pretty", in: "query", type: "string" },
  ];
}

export function capitalize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
