import { type Clock, sleep } from "../../clock/clock.ts";
import { keyFromText, keyToText, prefixRange } from "../../kine/keys.ts";
import { isStoreError, type KeyValue, type LeaseId, type Store } from "../../kine/store.ts";
import { abortable, retry, runAll } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { mismatchOf, type SharedSettings } from "./shared-settings.ts";

export interface ServerRecord {
  name: string;
  /** Where pods and nodes reach it. */
  address: string;
  /** Where the other servers do. */
  url: string;
  settings: SharedSettings;
}

export interface RosterEvents {
  onServersChanged(): void;
  /** This server's records have lapsed, or soon will: it cannot reach the store. */
  onCutOff(): void;
  onTunnelElsewhere(nodeName: string): void;
}

interface Deps {
  store: Store;
  clock: Clock;
  log: Logger;
}

const [PREFIX, SERVERS, TUNNELS] = ["/proa/live/", "/proa/live/servers/", "/proa/live/tunnels/"];
const TTL_SECONDS = 12;
const RENEW_MS = 3000;
const LEAVE_MS = 2000;

/** Which servers are alive, and at which of them each node's tunnel ends. Each server's records last while it renews them. */
export class Roster implements AsyncDisposable {
  readonly #store: Store;
  readonly #deps: Deps;
  readonly #records = new Map<string, string>();
  #own: ServerRecord;
  #lease: LeaseId | undefined;
  #revision = 0;

  /** Refuses settings that a live server does not share. The record of one that has died is waited out first. */
  static async open(deps: Deps, own: ServerRecord, signal: AbortSignal): Promise<Roster> {
    const roster = new Roster(deps, own);
    for (const endMs = deps.clock.monotonicMs() + TTL_SECONDS * 1000 + RENEW_MS; ; ) {
      await roster.#load();
      const [mismatch] = roster.others.flatMap(({ settings, name }) => mismatchOf(own.settings, settings, name) ?? []);
      if (mismatch === undefined) return roster;
      if (deps.clock.monotonicMs() > endMs) throw mismatch;
      await sleep(deps.clock, 1000, signal);
    }
  }

  private constructor(deps: Deps, own: ServerRecord) {
    this.#store = deps.store;
    this.#own = own;
    this.#deps = deps;
  }

  get others(): ServerRecord[] {
    const texts = [...this.#records].flatMap(([key, text]) => (key.startsWith(SERVERS) ? text : []));
    return texts.map((text): ServerRecord => JSON.parse(text)).filter(({ name }) => name !== this.#own.name);
  }

  /** The other server at which this node's tunnel ends. */
  holderOf(nodeName: string): ServerRecord | undefined {
    const name = this.#records.get(TUNNELS + nodeName);
    const text = name === undefined || name === this.#own.name ? undefined : this.#records.get(SERVERS + name);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Call it before taking the tunnel, so that news of an earlier one elsewhere cannot close the new. */
  async claimTunnel(nodeName: string, signal: AbortSignal): Promise<void> {
    const revision = await this.#put(TUNNELS + nodeName, this.#own.name, this.#lease ?? (await this.#enter()));
    while (this.#revision < revision) await sleep(this.#deps.clock, 5, signal);
  }

  async move(where: Pick<ServerRecord, "address" | "url">): Promise<void> {
    this.#own = { ...this.#own, ...where };
    if (this.#lease !== undefined) await this.#put(SERVERS + this.#own.name, JSON.stringify(this.#own), this.#lease);
  }

  run(events: RosterEvents, signal: AbortSignal): Promise<void> {
    const failure = "cannot follow the other servers";
    return runAll(
      [
        (own) => this.#keepAlive(events, own),
        (own) => retry(() => this.#follow(events, own), { ...this.#deps, failure, signal: own }),
      ],
      signal,
    );
  }

  /** The others then stop sending clients here at once. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#lease === undefined) return;
    await abortable(this.#store.revokeLease(this.#lease), AbortSignal.timeout(LEAVE_MS)).catch(() => {});
  }

  async #keepAlive({ onCutOff }: RosterEvents, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#deps;
    for (let isCutOff = false; ; await sleep(clock, RENEW_MS, signal)) {
      try {
        const renewing = this.#lease === undefined ? this.#enter() : this.#store.keepLeaseAlive(this.#lease);
        await abortable<unknown>(renewing, signal);
        if (isCutOff) log.info("this server reaches the store again");
        isCutOff = false;
      } catch (error) {
        signal.throwIfAborted();
        if (isStoreError(error, "LeaseNotFound")) this.#lease = undefined;
        if (!isCutOff) log.warn("this server is cut off from the store, so its nodes are sent to others", { error });
        isCutOff = true;
        onCutOff();
      }
    }
  }

  async #enter(): Promise<LeaseId> {
    const { id } = await this.#store.grantLease({ ttlSeconds: TTL_SECONDS });
    const lease = this.#lease ?? id;
    this.#lease = lease;
    await this.#put(SERVERS + this.#own.name, JSON.stringify(this.#own), lease).catch((error: unknown) => {
      this.#lease = undefined;
      throw error;
    });
    return lease;
  }

  async #put(key: string, text: string, lease: LeaseId): Promise<number> {
    const put = { kind: "put", key: keyFromText(key), value: Buffer.from(text), lease } as const;
    return (await this.#store.transact({ success: [put] })).revision;
  }

  async #load(): Promise<void> {
    const { entries, revision } = await this.#store.range(prefixRange(PREFIX));
    this.#records.clear();
    for (const entry of entries) this.#note(entry);
    this.#revision = revision;
  }

  async #follow(events: RosterEvents, signal: AbortSignal): Promise<void> {
    await this.#load();
    events.onServersChanged();
    const request = { ...prefixRange(PREFIX), fromRevision: this.#revision + 1, progress: true };
    for await (const batch of this.#store.watch(request, signal)) {
      for (const { entry } of batch.events) {
        const key = this.#note(entry);
        if (key.startsWith(SERVERS)) events.onServersChanged();
        else if (this.holderOf(key.slice(TUNNELS.length))) events.onTunnelElsewhere(key.slice(TUNNELS.length));
      }
      this.#revision = batch.revision;
    }
  }

  #note(entry: KeyValue): string {
    const key = keyToText(entry.key);
    if (entry.value.length === 0) this.#records.delete(key);
    else this.#records.set(key, Buffer.from(entry.value).toString());
    return key;
  }
}
