import { randomInt } from "node:crypto";
import { join } from "node:path";
import * as bootstrap from "../../../api/bootstrap-token.ts";
import { CONFIG_MAPS, SECRETS } from "../../../api/generated/core-v1.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { Client } from "../../../client/client.ts";
import { connect } from "../../../client/http/connect.ts";
import { readKubeconfig } from "../../../client/http/kubeconfig.ts";
import type { Clock } from "../../../clock/clock.ts";
import { badValue, readDelay, splitList } from "../../../config/values.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { formatJoinToken } from "../../../join/token.ts";
import { renderTable } from "../../../log/table.ts";
import { TlsDirectory } from "../../../pki/tls-directory.ts";
import { humanDuration } from "../../resources/tables/common.ts";
import { TokenFiles } from "./token-files.ts";

/** What `proa token` does. Each returns what to print. */

interface CreateOptions {
  ttl: string;
  description?: string;
  groups: string;
  usages: string;
}

const ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789";
const { namespace } = bootstrap.BOOTSTRAP_SECRETS;

export function generateBootstrapToken(): string {
  return [6, 16].map((length) => Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join("")).join(".");
}

export async function rotateServerToken(
  dataDirectory: string,
  given: { token?: string; newToken?: string },
): Promise<string> {
  const directory = join(dataDirectory, "server");
  const serverCa = await new TlsDirectory(join(directory, "tls")).read("server-ca.crt");
  if (serverCa === undefined) {
    throw new OperatorError(`${dataDirectory} holds no server`, { fix: "run this on the server, with its --data-dir" });
  }
  const source = (flag: string, text: string | undefined) => (text === undefined ? undefined : { flag, text });
  return await new TokenFiles(directory, serverCa).rotate({
    old: source("--token", given.token),
    next: source("--new-token", given.newToken),
  });
}

export class BootstrapTokens {
  readonly #client: Client;
  readonly #serverCa: string | undefined;
  readonly #clock: Clock;

  private constructor(client: Client, serverCa: string | undefined, clock: Clock) {
    this.#client = client;
    this.#serverCa = serverCa;
    this.#clock = clock;
  }

  static async open(kubeconfig: string, clock: Clock): Promise<BootstrapTokens> {
    const endpoint = await readKubeconfig(kubeconfig);
    return new BootstrapTokens(await connect(endpoint, { userAgent: "proa" }), endpoint.ca, clock);
  }

  async create(given: string | undefined, options: CreateOptions): Promise<string> {
    const text = given ?? generateBootstrapToken();
    const token = bootstrap.splitBootstrapToken(text);
    if (token === undefined)
      throw new OperatorError("that is no bootstrap token", { fix: 'leave it out, or use "proa token generate"' });
    const ttlMs = readDelay("--ttl", options.ttl);
    const [groups, usages] = [splitList([options.groups]), splitList([options.usages])];
    if (!groups.every(bootstrap.isBootstrapGroup))
      throw badValue("--groups", options.groups, "start each with system:bootstrappers:");
    if (usages.length === 0 || !usages.every((usage) => bootstrap.BOOTSTRAP_USAGES.includes(usage))) {
      throw badValue("--usages", options.usages, `give ${bootstrap.BOOTSTRAP_USAGES.join(", or ")}, or both`);
    }
    const stringData = {
      "token-id": token.id,
      "token-secret": token.secret,
      "auth-extra-groups": groups.join(),
      ...(options.description && { description: options.description }),
      ...(ttlMs > 0 && { expiration: formatTime((await this.#serversTimeMs()) + ttlMs) }),
      ...Object.fromEntries(usages.map((usage) => [`usage-bootstrap-${usage}`, "true"])),
    };
    const published = await explained(
      ignoring("NotFound", this.#client.get(CONFIG_MAPS, { namespace, name: "kube-root-ca.crt" })),
    );
    const serverCa = published?.data?.["ca.crt"] ?? this.#serverCa;
    const metadata = { namespace, name: bootstrap.BOOTSTRAP_SECRET_PREFIX + token.id };
    await explained(this.#client.create(SECRETS, { metadata, type: bootstrap.BOOTSTRAP_TOKEN_TYPE, stringData }));
    return serverCa === undefined ? text : formatJoinToken(serverCa, text);
  }

  /** The server judges a token's end, and this host's clock may be unset. */
  async #serversTimeMs(): Promise<number> {
    const draft = { metadata: { namespace, generateName: "time-" } };
    const { metadata } = await explained(this.#client.create(SECRETS, draft, { dryRun: true }));
    return Date.parse(metadata.creationTimestamp);
  }

  /** Their secret halves are shown only when they are made. */
  async list(format: "text" | "json"): Promise<string> {
    const { items } = await explained(this.#client.list(SECRETS, bootstrap.BOOTSTRAP_SECRETS));
    const tokens = items
      .flatMap((secret) => bootstrap.bootstrapTokenIn(secret) ?? [])
      .map(({ secret: _, expiresMs, ...rest }) => ({
        ...rest,
        expires: expiresMs === Infinity ? undefined : formatTime(expiresMs),
      }));
    if (format === "json") return JSON.stringify(tokens, null, 2);
    const rows = tokens.map(({ id, expires, usages, description, groups }) => {
      const ttl =
        expires === undefined ? "<forever>" : humanDuration(Math.max(0, Date.parse(expires) - this.#clock.nowMs()));
      return [id, ttl, expires ?? "<never>", usages.join(), description, groups.join()].map(
        (cell) => cell.replace(/\p{Cc}/gu, " ") || "<none>",
      );
    });
    return renderTable([["TOKEN", "TTL", "EXPIRES", "USAGES", "DESCRIPTION", "EXTRA GROUPS"], ...rows]);
  }

  async delete(text: string): Promise<string> {
    const [, id] = /^(?:K10[\da-f]{64}::)?([a-z0-9]{6})(?:\.[a-z0-9]{16})?$/.exec(text) ?? [];
    if (id === undefined)
      throw new OperatorError("that is no bootstrap token", { fix: 'give an ID that "proa token list" shows' });
    await explained(this.#client.delete(SECRETS, { namespace, name: bootstrap.BOOTSTRAP_SECRET_PREFIX + id }));
    return `deleted the bootstrap token ${id}`;
  }
}

function explained<T>(call: Promise<T>): Promise<T> {
  return call.catch((cause: unknown) => {
    const isAboutToken = hasReason(cause, "NotFound", "AlreadyExists");
    const fix = isAboutToken
      ? 'see "proa token list"'
      : "check that the server runs, and that --kubeconfig is an administrator's";
    throw new OperatorError(`cannot do that: ${messageOf(cause)}`, { fix, cause });
  });
}
