import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { readSecret, type SecretSource } from "../../../config/secret-source.ts";
import { explainWriteError } from "../../../errors/explain.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { writeFileDurably } from "../../../files/durable.ts";
import { readTextIfPresent } from "../../../files/read.ts";
import { formatJoinToken, isSameSecret, parseJoinToken } from "../../../join/token.ts";

/** The cluster's lasting tokens, in the server's folder. They are read at each use, so a new one holds at once. */
export class TokenFiles {
  readonly directory: string;
  readonly #serverCa: string;

  constructor(directory: string, serverCa: string) {
    this.directory = directory;
    this.#serverCa = serverCa;
  }

  /** The server's token is made or given once. The agents' is what the operator gives at each start. */
  async ensure(given: Record<"server" | "agent", SecretSource | undefined>): Promise<void> {
    const [wanted, agents, stored] = [
      await passwordIn(given.server),
      await passwordIn(given.agent),
      await this.#read("token"),
    ];
    if (wanted !== undefined && stored !== undefined && wanted !== stored) {
      throw new OperatorError(`${given.server?.flag} is not this cluster's token`, {
        fix: `give the one in ${join(this.directory, "token")}, or none; "proa token rotate --new-token" changes it`,
      });
    }
    await this.#writeAll(stored ?? wanted ?? randomPassword(), agents);
  }

  /** Returns the new token. */
  async rotate({ old, next }: { old?: SecretSource; next?: SecretSource }): Promise<string> {
    const [stored, agents, claimed] = [
      await this.#read("token"),
      await this.#read("agent-token"),
      await passwordIn(old),
    ];
    if (claimed !== undefined && claimed !== stored) {
      throw new OperatorError(`${old?.flag} is not this cluster's token`, {
        fix: "give the present one, or leave it out",
      });
    }
    return await this.#writeAll((await passwordIn(next)) ?? randomPassword(), agents === stored ? undefined : agents);
  }

  async admits(password: string, joiner: "agent" | "server" = "agent"): Promise<boolean> {
    const known = await Promise.all([this.#read("token"), joiner === "agent" ? this.#read("agent-token") : undefined]);
    return known.some((it) => it !== undefined && isSameSecret(it, password));
  }

  async #writeAll(password: string, agents: string | undefined): Promise<string> {
    const token = formatJoinToken(this.#serverCa, `server:${password}`);
    const agentToken = agents === undefined ? token : formatJoinToken(this.#serverCa, `node:${agents}`);
    const files = { token, "node-token": token, "agent-token": agentToken };
    await Promise.all(Object.entries(files).map(([name, text]) => this.#write(name, `${text}\n`)));
    return token;
  }

  async #read(name: string): Promise<string | undefined> {
    const path = join(this.directory, name);
    const text = (await readTextIfPresent(path))?.trim();
    return text ? parseJoinToken(text, path).secret : undefined;
  }

  async #write(name: string, text: string): Promise<void> {
    const path = join(this.directory, name);
    try {
      if ((await readTextIfPresent(path)) !== text) await writeFileDurably(path, text, { mode: 0o600 });
    } catch (cause) {
      throw explainWriteError(cause, path, "--data-dir");
    }
  }
}

async function passwordIn(source: SecretSource | undefined): Promise<string | undefined> {
  if (source === undefined) return undefined;
  const { secret, isBootstrap } = parseJoinToken(await readSecret(source), source.flag);
  if (!isBootstrap) return secret;
  throw new OperatorError(`${source.flag} has the form of a bootstrap token, which only an agent can use`, {
    fix: "give a server any other text",
  });
}

function randomPassword(): string {
  return randomBytes(16).toString("hex");
}
