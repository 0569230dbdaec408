import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { TOKEN_REVIEWS } from "../api/generated/authentication-v1.ts";
import { SUBJECT_ACCESS_REVIEWS, type SubjectAccessReviewSpec } from "../api/generated/authorization-v1.ts";
import { authenticatedUser, type User } from "../api/user.ts";
import type { Clock } from "../clock/clock.ts";
import type { Client } from "./client.ts";

type Attributes = Pick<SubjectAccessReviewSpec, "resourceAttributes" | "nonResourceAttributes">;

const TOKEN_TTL_MS = 2 * 60_000;
const ALLOWED_TTL_MS = 5 * 60_000;
const REFUSED_TTL_MS = 30_000;
const MAX_REMEMBERED = 1024;

/** Lets a port other than the API server's ask it who a caller is and what they may do. Answers are remembered a while. */
export class AccessReviewer {
  readonly #client: Client;
  readonly #users: Memory<User | undefined>;
  readonly #decisions: Memory<boolean>;

  constructor({ client, clock }: { client: Client; clock: Clock }) {
    this.#client = client;
    this.#users = new Memory(clock, TOKEN_TTL_MS);
    this.#decisions = new Memory(clock, ALLOWED_TTL_MS);
  }

  /** By a client certificate or a bearer token. Undefined if neither holds. */
  async identify(request: IncomingMessage, signal: AbortSignal): Promise<User | undefined> {
    return certifiedUser(request) ?? (await this.#tokenUser(request, signal));
  }

  isAllowed({ username, ...identity }: User, attributes: Attributes, signal: AbortSignal): Promise<boolean> {
    const spec = { user: username, ...identity, ...attributes };
    return this.#decisions.recall(JSON.stringify(spec), async () => {
      return (await this.#client.create(SUBJECT_ACCESS_REVIEWS, { spec }, { signal })).status?.allowed === true;
    });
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
