import type { IncomingMessage } from "node:http";
import { StatusError, unauthorizedError } from "../../api/status.ts";
import { verbOf } from "../../api/verbs.ts";
import { AccessReviewer } from "../../client/access-reviewer.ts";
import type { Client } from "../../client/client.ts";
import type { Clock } from "../../clock/clock.ts";

// By a path's first segment: the subresources of the Node, any of which grants it. All others need `proxy`.
const SUBRESOURCES = new Map([
  ["configz", ["configz", "proxy"]],
  ["healthz", ["healthz", "proxy"]],
  ["local-path", ["local-path"]],
  ["metrics", ["metrics"]],
  ["pods", ["pods", "proxy"]],
  ["stats", ["stats"]],
]);

/** Decides who may call the kubelet, by asking the API server. */
export class Gatekeeper {
  readonly #reviewer: AccessReviewer;
  readonly #nodeName: string;

  constructor(options: { client: Client; nodeName: string; clock: Clock }) {
    this.#reviewer = new AccessReviewer(options);
    this.#nodeName = options.nodeName;
  }

  /** Throws unless the request may go on. */
  async admit(request: IncomingMessage, path: string, signal: AbortSignal): Promise<void> {
    const user = await this.#reviewer.identify(request, signal);
    if (user === undefined) throw unauthorizedError();
    const verb = verbOf(request.method);
    const subresources = SUBRESOURCES.get(path.split("/")[1] ?? "") ?? ["proxy"];
    for (const subresource of subresources) {
      const resourceAttributes = { verb, version: "v1", resource: "nodes", subresource, name: this.#nodeName };
      if (await this.#reviewer.isAllowed(user, { resourceAttributes }, signal)) return;
    }
    const asked = `user=${user.username}, verb=${verb}, resource=nodes, subresource(s)=[${subresources.join(" ")}]`;
    throw new StatusError(403, "Forbidden", `Forbidden (${asked})\n`);
  }
}
