import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { TOKEN_REVIEWS } from "../../api/generated/authentication-v1.ts";
import { SUBJECT_ACCESS_REVIEWS } from "../../api/generated/authorization-v1.ts";
import { StatusError, unauthorizedError } from "../../api/status.ts";
import { authenticatedUser, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import type { Clock } from "../../clock/clock.ts";

const TOKEN_TTL_MS = 2 * 60_000;
const ALLOWED_TTL_MS = 5 * 60_000;
const REFUSED_TTL_MS = 30_000;
const MAX_REMEMBERED = 1024;

const VERBS = new Map([
  ["GET", "get"],
  ["HEAD", "get"],
  ["POST", "create"],
  ["PUT", "update"],
  ["PATCH", "patch"],
  ["DELETE", "delete"],
]);

// By a path's first segment: the subresources of the Node, any of which grants it. All others need `proxy`.
const SUBRESOURCES = new Map([
  ["healthz", ["healthz", "proxy"]],
  ["pods", ["pods", "proxy"]],
]);

/** Decides who may call the kubelet, by asking the API server. Answers are remembered as long as upstream's kubelet does. */
export class Gatekeeper {
  readonly #client: Client;
  readonly #nodeName: string;
  readonly #users: Memory<User | undefined>;
  readonly #decisions: Memory<boolean>;

  constructor({ client, nodeName, clock }: { client: Client; nodeName: string; clock: Clock }) {
    this.#client = client;
    this.#nodeName = nodeName;
    this.#users = new Memory(clock, TOKEN_TTL_MS);
    this.#decisions = new Memory(clock, ALLOWED_TTL_MS);
  }

  /** Throws unless the request may go on. */
  async admit(request: IncomingMessage, path: string, signal: AbortSignal): Promise<void> {
    const user = certifiedUser(request) ?? (await this.#tokenUser(request, signal));
    if (user === undefined) throw unauthorizedError();
    const verb = VERBS.get(request.method ?? "") ?? "";
    const subresources = SUBRESOURCES.get(path.split("/")[1] ?? "") ?? ["proxy"];
    for (const subresource of subresources) if (await this.#isAllowed(user, verb, subresource, signal)) return;
    const asked = `user=${user.username}, verb=${verb}, resource=nodes, subresource(s)=[${subresources.join(" ")}]`;
    throw new StatusError(403, "Forbidden", `Forbidden (${asked})\n`);
  }

  async #tokenUser(request: IncomingMessage, signal: AbortSignal): Promise<User | undefined> {
    const token = /^bearer +(\S+)/i.exec(request.headers.authorization ?? "")?.[1];
    if (token === undefined) return undefined;
    return await this.#users.recall(token, async () => {
      const { status } = await this.#client.create(TOKEN_REVIEWS, { spec: { token } }, { signal });
      const { username, groups = [], uid, extra } = status?.user ?? {};
      return status?.authenticated && username ? { username, groups, uid, extra } : undefined;
    });
  }

  #isAllowed(
    { username, ...identity }: User,
    verb: string,
    subresource: string,
    signal: AbortSignal,
  ): Promise<boolean> {
    const resourceAttributes = { verb, version: "v1", resource: "nodes", subresource, name: this.#nodeName };
    const spec = { user: username, ...identity, resourceAttributes };
    return this.#decisions.recall(JSON.stringify(spec), async () => {
      return (await this.#client.create(SUBJECT_ACCESS_REVIEWS, { spec }, { signal })).status?.allowed === true;
    });
  }
}

function certifiedUser({ socket }: IncomingMessage): User | undefined {
  if (!(socket instanceof TLSSocket) || !socket.authorized) return undefined;
  // A resumed session can count as authorized although it never had a certificate.
  const { subject } = socket.getPeerCertificate();
  const name = [subject?.CN ?? []].flat().at(-1);
  return name ? authenticatedUser(name, ...[subject.O ?? []].flat()) : undefined;
}

/** Remembers a yes for the given time, and a no for a short one. Only a hash of each question is kept. */
class Memory<Answer> {
  readonly #clock: Clock;
  readonly #ttlMs: number;
  readonly #answers = new Map<string, { answer: Answer; untilMs: number }>();

  constructor(clock: Clock, ttlMs: number) {
    this.#clock = clock;
    this.#ttlMs = ttlMs;
  }

  async recall(question: string, ask: () => Promise<Answer>): Promise<Answer> {
    const key = createHash("sha256").update(question).digest("base64");
    const known = this.#answers.get(key);
    if (known !== undefined && known.untilMs > this.#clock.monotonicMs()) return known.answer;
    const answer = await ask();
    this.#answers.delete(key);
    this.#answers.set(key, { answer, untilMs: this.#clock.monotonicMs() + (answer ? this.#ttlMs : REFUSED_TTL_MS) });
    const [oldest] = this.#answers.keys();
    if (this.#answers.size > MAX_REMEMBERED && oldest !== undefined) this.#answers.delete(oldest);
    return answer;
  }
}
