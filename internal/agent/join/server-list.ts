import { ENDPOINT_SLICES, type EndpointSlice } from "../../api/generated/discovery-v1.ts";
import { Informer, type InformerDeps } from "../../client/informer.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { hostAndPort } from "../../net/ip.ts";

/** The servers that a node can work for: the one that it was given, and those that it has learnt of since. */
export class ServerList {
  current: string;
  readonly #given: string;
  readonly #path: string;
  readonly #listeners = new Set<(server: string) => void>();
  #learnt: string[];

  static async open(given: string, path: string): Promise<ServerList> {
    const lines = ((await readTextIfPresent(path)) ?? "").split("\n");
    // What was learnt through another URL may be of another cluster.
    return new ServerList(given, path, lines[0] === given ? lines.slice(1).filter((it) => URL.canParse(it)) : []);
  }

  private constructor(given: string, path: string, learnt: string[]) {
    this.current = given;
    this.#given = given;
    this.#path = path;
    this.#learnt = learnt;
  }

  get hasOthers(): boolean {
    return this.#learnt.length > 0;
  }

  subscribe(listener: (server: string) => void): void {
    this.#listeners.add(listener);
  }

  /** Turns to the next. */
  moveOn(): void {
    const all = [...new Set([this.#given, ...this.#learnt])];
    const next = all[(all.indexOf(this.current) + 1) % all.length] ?? this.#given;
    if (next === this.current) return;
    this.current = next;
    for (const listener of this.#listeners) listener(next);
  }

  /** Follows the endpoints of the Service `kubernetes`, and keeps them for a start at which the given server is down. */
  learn(deps: InformerDeps, signal: AbortSignal): Promise<void> {
    const slices = new Informer(deps, ENDPOINT_SLICES, {
      namespace: "default",
      fieldSelector: "metadata.name=kubernetes",
    });
    const writing = new Turns();
    slices.subscribe(({ current }) => {
      const live = current === undefined ? [] : urlsIn(current);
      // A single server's address may be one that only its own network can reach.
      if (live.length < 2 || live.every((url) => this.#learnt.includes(url))) return;
      // One that is down for now is kept, as far as there is room: it may be the first to come back.
      this.#learnt = [...new Set([...shuffled(live), ...this.#learnt])].slice(0, live.length + 2);
      const text = [this.#given, ...this.#learnt].join("\n");
      writing
        .take(() => writeFileDurably(this.#path, text, { mode: 0o600 }))
        .catch((error: unknown) => deps.log.warn("cannot save the servers' addresses", { error }));
    });
    return slices.run(signal);
  }
}

function urlsIn({ endpoints, ports }: EndpointSlice): string[] {
  const port = ports?.[0]?.port ?? 443;
  return (endpoints ?? []).flatMap(({ addresses }) =>
    (addresses ?? []).map((it) => `https://${hostAndPort(it, port)}`),
  );
}

// So that the nodes of a server that has gone do not all turn to the same other.
function shuffled(urls: readonly string[]): string[] {
  const start = Math.floor(Math.random() * urls.length);
  return [...urls.slice(start), ...urls.slice(0, start)];
}
