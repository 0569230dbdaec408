import type { Duplex } from "node:stream";
import type { FieldError } from "../../../api/field-error.ts";
import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import type { NameRule } from "../../../api/names.ts";
import type { Key, KubeObject, Resource } from "../../../api/object.ts";
import type { StoredFormat } from "../cache/stored-format.ts";
import type { RequestContext } from "../cluster.ts";

/**
 * All that sets one kind apart. The generic registry owns HTTP, storage and metadata, and runs these in order:
 * decode, `setDefaults`, mutating admission, `reserve`, `prepareFor…`, `validate…`, `warnings`, validating admission,
 * store. `setDefaults` runs again on what is read from the store. Verbs, short names and categories come from the discovery table.
 *
 * `object` is the request's own copy, to change in place; `old` is frozen, so `clone` what you take from it and then
 * change. Objects are in canonical form: a field that is no pointer in Go is absent when it is zero or empty, unless the
 * generated type says that it is always there. `metadata.name` is "" when none was given.
 */
export interface Strategy<T extends KubeObject = KubeObject> extends UpdateRules<T> {
  resource: Resource<T>;
  /** Protobuf if unset. */
  storedFormat?: StoredFormat;
  /** Set where this is a second view of objects that another resource stores. */
  storedAs?: Conversion<T>;
  /** The warning on every request for a resource that is deprecated as a whole. */
  deprecation?: string;
  /** A DNS subdomain if unset. The registry validates all the rest of `metadata` too. */
  nameErrors?: NameRule;
  /** Whether an update may set a `metadata.generateName` that `nameErrors` refuses, as a subresource's always may. */
  allowsAnyPrefixOnUpdate?: boolean;

  setDefaults?(object: T): void;
  prepareForCreate?(object: T, context: RequestContext): void | Promise<void>;
  /** On create only: `validateUpdate` calls it too if it wants the same checks. */
  validate?(object: T, context: RequestContext): FieldError[] | Promise<FieldError[]>;
  /** Whether an update of an absent object creates it. */
  createsOnUpdate?: boolean;
  /** Whether an update must say which version it replaces. */
  requiresResourceVersion?: boolean;
  /** Fields for `fieldSelector`, beside `metadata.name` and `metadata.namespace`. */
  selectableFields?: Record<string, { read(object: T): string }["read"]>;
  /** All of kubectl's columns, the name too. Name and creation time if unset. */
  columns?: Column<T>[];
  /** Conditions of its row in a table, such as a pod's `Completed`. */
  rowConditions?(object: T): { type: string; status: string; reason?: string; message?: string }[] | undefined;
  /** The order of a table's rows, where that is not by name. Each page is sorted by itself. */
  compareRows?(a: T, b: T): number;
  /** The store drops the object this long after its last write. */
  ttlSeconds?: number;
  /** Its objects are read from the store, so that their number costs no memory. `cluster.cached` does not have them. */
  isUncached?: boolean;
  deletion?: DeletionRules<T>;
  /** Claims what the object needs outside itself, such as a cluster IP, and writes it into the object. */
  reserve?(object: T, old: T | undefined, context: RequestContext): Promise<Reservation | undefined>;
  subresources?: Record<string, Subresource<T>>;
  /** Set where nothing is stored: the kind is a question, such as a review, and this fills in the answer. */
  answer?(object: T, context: RequestContext & { namespace: string }): Promise<unknown>;
  /** Set where nothing is stored: the objects are worked out on each read. */
  compute?(context: ComputeContext): Promise<T[]>;
}

export interface ComputeContext extends RequestContext {
  /** Empty for a read across namespaces. */
  namespace: string;
  /** Whether the request's name and selectors take an object with this metadata. */
  selects(object: KubeObject): boolean;
}

export interface UpdateRules<T> {
  /** Whether `metadata.finalizers` may hold names without a domain. Set on a kind, it holds for its subresources too. */
  allowsBareFinalizers?: boolean;
  /** Puts back what this path may not change, drops disabled fields, and raises `metadata.generation`. */
  prepareForUpdate?(object: T, old: T, context: RequestContext): void | Promise<void>;
  validateUpdate?(object: T, old: T, context: RequestContext): FieldError[] | Promise<FieldError[]>;
  /** On create too, where `old` is undefined. */
  warnings?(object: T, old: T | undefined): string[];
  /**
   * The dotted paths that `prepareForUpdate` puts back, so that no field manager comes to own them by this path.
   * `*` stands for any item of a list.
   */
  ignoredFields?: readonly string[];
}

export interface Conversion<T, Stored extends KubeObject = KubeObject> {
  resource: Resource<Stored>;
  /** Both are pure. They may share parts with their argument, which is frozen. */
  toStored(object: T): Stored;
  fromStored(stored: Stored): T;
}

export interface Column<T> {
  name: string;
  /** "string" if unset. */
  type?: "string" | "integer" | "number" | "boolean" | "date";
  format?: string;
  description: string;
  /** Shown by `-o wide` only. */
  wide?: boolean;
  /** In place of `wide`, where a definition gives the number. */
  priority?: number;
  cell(object: T, nowMs: number): unknown;
}

export interface DeletionRules<T> {
  /** Why this object may never be deleted, or undefined if it may. */
  refusal?(object: T): string | undefined;
  /** Set for a kind that is deleted gracefully: how long it lingers, given what the request asks for. */
  gracePeriodSeconds?(object: T, requested: number | undefined): number;
  /** What becomes of its dependents when the request does not say. "none" is for kinds that can own nothing. */
  defaultPropagation?: "Orphan" | "none";
  /** Given to a request that leaves the propagation to that default. */
  defaultPropagationWarning?: string;
  /** Whether the object stays, beside any `metadata.finalizers`, as a Namespace does for `spec.finalizers`. */
  isHeld?(object: T): boolean;
  /** Changes the object as it is first marked for deletion. It may add a finalizer. */
  markTerminating?(object: T, context: RequestContext): void;
  /** Whether the answer is the deleted object rather than a `Status`. */
  returnsObject?: boolean;
  /** Gives back what `reserve` claimed, once the object is gone. Not called on a dry run. */
  release?(object: T, context: RequestContext): Promise<void>;
}

/** Exactly one of these is called, on a dry run too. */
export interface Reservation {
  /** The write went through: give back what the old object alone held. */
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

export type Subresource<T> = PartSubresource<T> | ViewSubresource<T> | ActionSubresource<T> | ConnectSubresource<T>;

/** The whole object, of which an update changes one part: `status`, `resize`, `finalize`, `approval`. */
export interface PartSubresource<T> extends UpdateRules<T> {
  type: "part";
}

/** Another kind that shows some of the object, and writes back through the object's own update rules: `scale`. */
export interface ViewSubresource<T, View extends KubeObject = KubeObject> {
  type: "view";
  read(object: T): View;
  /** What a write starts from, where `read` refuses some objects. */
  readForEdit?(object: T): View;
  validate(view: View): FieldError[];
  write(object: T, view: View): void;
  /** From each path that the view can change to the object's path for it, so that ownership carries over. */
  fieldPaths: Record<string, string>;
  columns?: Column<View>[];
}

/** A kind that is posted to the object, already decoded and admitted: `binding`, `eviction`, `token`. */
export interface ActionSubresource<T, Body = unknown> {
  type: "action";
  setDefaults?(body: Body): void;
  /** An earlier version of the body's kind, with the same fields, that clients still send. */
  formerApiVersion?: string;
  /** Resolves with the answer's body, or with undefined for a plain `Status` of success. */
  create(body: Body, target: Target<T>, context: RequestContext): Promise<unknown>;
}

/** The object that a subresource's URL names. These calls bypass authorisation, admission and validation. */
export interface Target<T> {
  readonly key: Key;
  /** A consistent read. Throws `NotFound`. */
  get(): Promise<T>;
  /** Stores what `change` makes of a copy of the newest version, again after each conflict. Honours a dry run. */
  modify(change: (object: T) => void): Promise<T>;
  delete(options: DeleteOptions): Promise<void>;
}

/** A stream to somewhere else: `log`, `exec`, `attach`, `portforward`, `proxy`. */
export interface ConnectSubresource<T> {
  type: "connect";
  /** Resolves with the answer, or with undefined once it has taken over the upgraded socket. */
  connect(object: T, request: ConnectRequest, context: RequestContext): Promise<Response | undefined>;
  /** Splits the name in the URL where it holds more, as `https:web:8443` does for `proxy`. */
  objectName?(nameInUrl: string): string;
}

export interface ConnectRequest {
  method: string;
  nameInUrl: string;
  /** What follows the subresource in the URL, still percent-encoded. */
  path: string;
  query: URLSearchParams;
  /** Without the caller's credentials. */
  headers: Headers;
  body: ReadableStream<Uint8Array> | null;
  /** Set when the client asked to switch protocols. Nothing has been written to the socket. */
  upgrade?: { socket: Duplex; head: Buffer };
}
