import type { Status } from "../../../api/generated/meta-v1.ts";
import { clone, isRecord } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { formatMicroTime } from "../../../api/time.ts";
import type { User } from "../../../api/user.ts";
import type { Clock } from "../../../clock/clock.ts";
import type { Access } from "../authz/authorizer.ts";
import type { Outcome } from "../request.ts";
import type { Extent, Stage } from "./policy.ts";

/** What is known of a request when it comes. */
export interface AuditedRequest {
  auditID: string;
  requestURI: string;
  access: Access;
  /** Undefined if its credentials do not hold. */
  user: User | undefined;
  sourceIPs: string[];
  userAgent: string;
}

export interface AuditEvent {
  stage: Stage;
  annotations?: Record<string, string>;
  requestObject?: unknown;
  responseObject?: unknown;
}

export interface RecordDeps {
  clock: Clock;
  /** Rejects only if the request must not go on without its event. */
  deliver(event: AuditEvent): Promise<void>;
}

const MAX_USER_AGENT_LENGTH = 1024;

/** Gathers what the stages of the pipeline learn about one request, and makes the events of it. */
export class AuditRecord {
  impersonatedUser: User | undefined;
  readonly #request: AuditedRequest;
  readonly #extent: Extent;
  readonly #deps: RecordDeps;
  readonly #received: string;
  readonly #annotations = new Map<string, string>();
  #objectRef: Record<string, string | undefined> | undefined;
  #requestObject: unknown;
  #responseObject: unknown;
  #status: Status | undefined;

  constructor(request: AuditedRequest, extent: Extent, deps: RecordDeps) {
    this.#request = request;
    this.#extent = extent;
    this.#deps = deps;
    this.#received = formatMicroTime(deps.clock.nowMs());
    const { access } = request;
    if ("path" in access) return;
    const { plural: resource, namespace, name, group: apiGroup, version: apiVersion, subresource } = access;
    const fields = Object.entries({ resource, namespace, name, apiGroup, apiVersion, subresource });
    this.#objectRef = Object.fromEntries(fields.filter(([, value]) => value !== ""));
  }

  /** The first value under a key stands. */
  annotate(key: string, value: string): void {
    if (!this.#annotations.has(key)) this.#annotations.set(key, value);
  }

  /** The request's object once it is decoded, which may name what the URL does not. */
  noteObject(object: KubeObject): void {
    for (const field of ["namespace", "name", "uid", "resourceVersion"] as const) {
      if (this.#objectRef !== undefined) this.#objectRef[field] ??= object.metadata[field] || undefined;
    }
    this.noteBody(object);
  }

  /** A patch, or the options of a deletion. */
  noteBody(body: unknown): void {
    if (this.#extent.level !== "Metadata") this.#requestObject = this.#shown(clone(body));
  }

  noteOutcome(outcome: Outcome): void {
    if (outcome.type === "object" && isRecord(outcome.object) && outcome.object.kind === "Status") {
      this.noteStatus(outcome.object as unknown as Status);
    } else if (this.#extent.level !== "RequestResponse") return;
    else if (outcome.type === "object") this.#responseObject = this.#shown(outcome.object);
    else if (outcome.type === "list") {
      const { kind, apiVersion, metadata, isCustom } = outcome;
      const typeless = isCustom ? {} : { kind: undefined, apiVersion: undefined };
      const items = Array.from(outcome.items, (item) => this.#shown({ ...item, ...typeless }));
      this.#responseObject = { kind, apiVersion, metadata, items };
    }
  }

  noteStatus(status: Status): void {
    this.#status = status;
    if (this.#extent.level === "RequestResponse") this.#responseObject = status;
  }

  /** `code` is the answer's, once there is one. */
  async emit(stage: Stage, code?: number): Promise<void> {
    if (this.#extent.omitStages.includes(stage)) return;
    const { auditID, requestURI, access, user, sourceIPs, userAgent } = this.#request;
    const { kind: _kind, apiVersion: _apiVersion, ...status } = this.#status ?? {};
    const event = {
      kind: "Event",
      apiVersion: "audit.k8s.io/v1",
      level: this.#extent.level,
      auditID,
      stage,
      requestURI,
      verb: access.verb,
      user: user ? shownUser(user) : {},
      impersonatedUser: this.impersonatedUser && shownUser(this.impersonatedUser),
      sourceIPs,
      userAgent: userAgent.slice(0, MAX_USER_AGENT_LENGTH) || undefined,
      objectRef: this.#objectRef,
      responseStatus: code && { metadata: {}, ...status, code },
      requestObject: this.#requestObject,
      responseObject: this.#responseObject,
      requestReceivedTimestamp: this.#received,
      stageTimestamp: stage === "RequestReceived" ? this.#received : formatMicroTime(this.#deps.clock.nowMs()),
      annotations: this.#annotations.size > 0 ? Object.fromEntries(this.#annotations) : undefined,
    };
    await this.#deps.deliver(event);
  }

  #shown(body: unknown): unknown {
    if (!this.#extent.omitManagedFields || !isRecord(body) || !isRecord(body.metadata)) return body;
    return { ...body, metadata: { ...body.metadata, managedFields: undefined } };
  }
}

function shownUser({ username, uid, groups, extra = {} }: User): object {
  return { username, uid: uid || undefined, groups, extra: Object.keys(extra).length > 0 ? extra : undefined };
}
