import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { TOKEN_REVIEWS } from "../api/generated/authentication-v1.ts";
import { SUBJECT_ACCESS_REVIEWS, type SubjectAccessReviewSpec } from "../api/generated/authorization-v1.ts";
import { authenticatedUser, type User } from "../api/user.ts";
import type { Clock } from "../clock/clock.ts";
import { AnswerMemory } from "./answer-memory.ts";
import type { Client } from "./client.ts";

type Attributes = Pick<SubjectAccessReviewSpec, "resourceAttributes" | "nonResourceAttributes">;

const TOKEN_TTL_MS = 2 * 60_000;
const ALLOWED_TTL_MS = 5 * 60_000;
const REFUSED_TTL_MS = 30_000;

/** Lets a port other than the API server's ask it who a caller is and what they may do. Answers are remembered a while. */
export class AccessReviewer {
  readonly #client: Client;
  readonly #users: AnswerMemory<User | undefined>;
  readonly #decisions: AnswerMemory<boolean>;

  constructor({ client, clock }: { client: Client; clock: Clock }) {
    this.#client = client;
    this.#users = new AnswerMemory(clock, (user) => (user ? TOKEN_TTL_MS : REFUSED_TTL_MS));
    this.#decisions = new AnswerMemory(clock, (isAllowed) => (isAllowed ? ALLOWED_TTL_MS : REFUSED_TTL_MS));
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
  const { subject } = socket.getPeerCertificate();
  const name = [subject?.CN ?? []].flat().at(-1);
  return name ? authenticatedUser(name, ...[subject.O ?? []].flat()) : undefined;
}
