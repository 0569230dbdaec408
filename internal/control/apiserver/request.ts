import type { ListMeta } from "../../api/generated/meta-v1.ts";
import type { KubeObject } from "../../api/object.ts";
import type { User } from "../../api/user.ts";
import type { WatchEvent } from "../../client/transport.ts";
import type { AuditRecord } from "./audit/record.ts";
import type { ResourceAccess } from "./authz/authorizer.ts";
import type { ConnectRequest, Strategy } from "./registry/strategy.ts";

/** A request for a resource, whether it came over HTTP or from a component in this process. */
export interface ApiRequest {
  /** What is authorised is what is done: dispatch reads the same parse. */
  access: ResourceAccess;
  user: User;
  userAgent: string;
  query: URLSearchParams;
  /** Reads the body. It is called once the request is authorised. */
  body(): Promise<Body>;
  /** Only the objects' metadata will be shown, so they need not be decoded. */
  metadataOnly: boolean;
  /** For a stream to elsewhere, such as `exec`. Only a request over HTTP has it. */
  connection?(): ConnectRequest;
  signal: AbortSignal;
  /** Set if the audit policy covers it. */
  audit?: AuditRecord;
  warn(message: string): void;
}

/** A component in this process hands over the value itself, which the server never changes. */
export type Body = { mediaType: string } & ({ bytes: Buffer } | { value: unknown });

/** How objects show in a table. */
export type Presentation = Pick<Strategy, "columns" | "rowConditions" | "compareRows">;

export type Outcome =
  ObjectOutcome | ListOutcome | WatchOutcome | { type: "connected"; response: Response | undefined };

export interface ObjectOutcome {
  type: "object";
  code: number;
  /** With `apiVersion` and `kind`. */
  object: object;
  presentation?: Presentation;
}

export interface ListOutcome {
  type: "list";
  apiVersion: string;
  /** Of the list, such as `PodList`. */
  kind: string;
  /** The items of a custom kind's list name their own kind too. */
  isCustom: boolean;
  metadata: ListMeta;
  /** Each is decoded as it is reached, so that a long list can be sent in pieces. It can be walked again. */
  items: Iterable<KubeObject>;
  /** Those from an index on, as fields of a list in protobuf, where there is a quicker way than through `items`. */
  encodedItems?(from: number): Iterable<Uint8Array>;
  presentation: Presentation;
}

export interface WatchOutcome {
  type: "watch";
  /** Resolves when the signal aborts or its time is up. */
  follow(take: TakeNotices, signal: AbortSignal): Promise<void>;
  presentation: Presentation;
}

/** Nothing more comes until a promise that it returns resolves, so a slow reader costs no buffer. */
export type TakeNotices = (notices: Notice[]) => Promise<void> | undefined;

/** An event for a watcher. All watchers that see the same get the same one, and share its encodings. */
export interface Notice extends WatchEvent<KubeObject> {
  encodings?: Map<string, Uint8Array>;
}
