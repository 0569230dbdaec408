import { apiVersionOf, type Resource } from "../../../internal/api/object.ts";
import { type RawAnswer, type RawOptions, rawRequest } from "../../support/raw-request.ts";
import { masked, type Outcome, outcomeOf } from "./outcome.ts";
import type { Server } from "./servers.ts";

export const PATCH_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};
export const AS_TABLE = { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" };

export interface CallOptions extends RawOptions {
  /** Names the call in a report. */
  label?: string;
  /** Someone to impersonate. */
  as?: { user: string; groups?: string[] };
  /** Also compares a refusal's message, or as much as this matches of it: for wording that clients match on. */
  message?: RegExp;
  /** Changes the outcome before it is compared, to hide something that must differ. */
  mask?(outcome: Outcome): void;
}

/** One line of what a script did on one server. */
export interface Step {
  request: { method: string; path: string; label?: string; body?: unknown };
  outcome: Outcome;
  /** A refusal's message, for the report. */
  message?: string;
}

/** What a script calls. Every answer is recorded, to be compared with the other server's. */
export class Api {
  readonly server: Server;
  /** Made for this script, with its default service account. */
  readonly namespace: string;
  readonly #steps: Step[] | undefined;

  constructor(server: Server, namespace: string, steps?: Step[]) {
    this.server = server;
    this.namespace = namespace;
    this.#steps = steps;
  }

  /** The same calls, not compared: for setting up and waiting. */
  get quiet(): Api {
    return new Api(this.server, this.namespace);
  }

  /** `path(PODS)`, `path(PODS, "web")` or `path(PODS, "web/status")`, in the script's namespace. */
  path(resource: Resource, rest?: string): string {
    const root = `${resource.group === "" ? "/api" : "/apis"}/${apiVersionOf(resource)}`;
    const scope = resource.namespaced ? `/namespaces/${this.namespace}` : "";
    return `${root}${scope}/${resource.plural}${rest === undefined ? "" : `/${rest}`}`;
  }

  get(path: string, options?: CallOptions): Promise<RawAnswer> {
    return this.call("GET", path, options);
  }

  post(path: string, body: unknown, options?: CallOptions): Promise<RawAnswer> {
    return this.call("POST", path, { body, ...options });
  }

  put(path: string, body: unknown, options?: CallOptions): Promise<RawAnswer> {
    return this.call("PUT", path, { body, ...options });
  }

  patch(path: string, type: keyof typeof PATCH_TYPES, body: unknown, options?: CallOptions): Promise<RawAnswer> {
    const headers = { "content-type": PATCH_TYPES[type], ...options?.headers };
    return this.call("PATCH", path, { body, ...options, headers });
  }

  delete(path: string, body?: unknown, options?: CallOptions): Promise<RawAnswer> {
    return this.call("DELETE", path, { body, ...options });
  }

  async call(method: string, path: string, options: CallOptions = {}): Promise<RawAnswer> {
    const { label, as, message, mask, body } = options;
    const identity = as && { "impersonate-user": as.user, "impersonate-group": as.groups ?? [] };
    const headers = { "user-agent": "differential", ...identity, ...options.headers };
    const answer = await rawRequest(this.server, method, path, { tls: this.server.tls, ...options, headers }).catch(
      (error) => {
        // A panic in one of upstream's handlers drops the connection.
        if (this.server.name !== "upstream" || error.code !== "ECONNRESET") throw error;
        return { status: 500, headers: {}, bytes: Buffer.alloc(0), text: "" };
      },
    );
    if (this.#steps === undefined) return answer;
    const outcome = outcomeOf(answer);
    const refusal = outcome.body?.kind === "Status" ? answer.json.message : undefined;
    if (message !== undefined && refusal !== undefined) outcome.body.message = masked(message.exec(refusal)?.[0]);
    mask?.(outcome);
    this.#steps.push({ request: { method, path, label, body }, outcome, message: refusal });
    return answer;
  }

  /** Compares any other value, such as a header or the events of a watch. */
  note(label: string, value: unknown): void {
    const outcome = { code: 0, body: masked(value), warnings: [] };
    this.#steps?.push({ request: { method: "NOTE", path: "", label }, outcome });
  }
}
