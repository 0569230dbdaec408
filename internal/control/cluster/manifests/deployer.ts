import { setImmediate } from "node:timers/promises";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { type Backoff, backoffMs } from "../../../clock/clock.ts";
import { ADDONS, type Addon, Addons, type AppliedObject } from "./addon.ts";
import { isDisabled, setAside, warnOfUnknownNames } from "./disable.ts";
import { MANIFEST_ENDING } from "./folder.ts";
import { Manifest } from "./manifest.ts";
import { ObjectWriter } from "./objects.ts";
import type { ManifestObject } from "./parse.ts";
import { type Claims, planPruning, rankOf } from "./plan.ts";
import { type Problem, readChanged } from "./read.ts";
import type { ManifestsDeps } from "./run.ts";

const UNTIL_SERVED: Backoff = { initialMs: 25, maxMs: 15_000 };

/** Makes the cluster match the files of the manifests folder. */
export class Deployer {
  readonly #deps: ManifestsDeps;
  readonly #signal: AbortSignal;
  readonly #addons: Addons;
  readonly #events: EventRecorder;
  /** By path. It starts empty, so each start applies every file again. */
  readonly #manifests = new Map<string, Manifest>();
  #hasCheckedNames = false;
  #waitsForKind = 0;

  constructor(deps: ManifestsDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#addons = new Addons(deps.client, signal);
    this.#events = new EventRecorder(deps, { component: "deploy", host: deps.nodeName }, signal);
  }

  /** One pass over the folder's files. Resolves with the delay after which another is due, which may be infinite. */
  async sync(files: readonly string[]): Promise<number> {
    const { clock, client } = this.#deps;
    const startedMs = clock.monotonicMs();
    const all = files.filter((path) => MANIFEST_ENDING.test(path));
    const present = new Set(all.filter((path) => !isDisabled(this.#deps, path)));
    const active = [...present].filter((path) => !files.includes(`${path}.skip`));
    if (active.length > 0) await this.#addons.define();
    if (!(await this.#addons.load()) && active.length > 0) return backoffMs(UNTIL_SERVED, ++this.#waitsForKind);
    if (!this.#hasCheckedNames) warnOfUnknownNames(this.#deps, files, this.#addons.all());
    this.#hasCheckedNames = true;

    await this.#read(active);
    const writer = new ObjectWriter(client, this.#signal);
    // Before any Addon is written: a file may be the cure for a webhook that refuses them.
    await this.#apply(writer, active);
    for (const path of active) await this.#addons.claim(path, present);
    const claims = this.#claims(present);
    const dueMs = [Infinity];
    for (const [path, manifest] of this.#manifests) {
      const addon = await this.#addons.claim(path, present);
      dueMs.push(await this.#settle(addon, manifest, { writer, claims, startedMs }));
    }
    await this.#removeDisabled(writer, claims);
    for (const path of all) if (!present.has(path)) await setAside(this.#deps, path);
    return Math.max(0, Math.min(...dueMs) - clock.monotonicMs());
  }

  async #read(active: readonly string[]): Promise<void> {
    for (const path of this.#manifests.keys()) if (!active.includes(path)) this.#manifests.delete(path);
    for (const [path, content] of await readChanged(active, (it) => this.#manifests.get(it)?.checksum)) {
      this.#manifests.set(path, new Manifest(content, this.#deps.clock.monotonicMs(), this.#manifests.get(path)));
    }
  }

  /** An object that is refused holds up no other, since the one that it waits for may come after it. */
  async #apply(writer: ObjectWriter, active: readonly string[]): Promise<void> {
    const { clock } = this.#deps;
    const due = active
      .flatMap((path) => this.#manifests.get(path) ?? [])
      .filter(({ pending, retryAtMs }) => pending.length > 0 && retryAtMs <= clock.monotonicMs());
    const work = due.flatMap((manifest) => manifest.pending.map((object) => ({ manifest, object })));
    const refused = new Map<ManifestObject, Problem>();
    for (const { manifest, object } of work.toSorted((a, b) => rankOf(a.object) - rankOf(b.object))) {
      await setImmediate();
      const outcome = await writer.apply(object);
      if ("uid" in outcome) manifest.noteApplied(outcome);
      else refused.set(object, outcome);
    }
    for (const manifest of due) {
      manifest.pending = manifest.pending.filter((object) => refused.has(object));
      const problems = manifest.pending.flatMap((object) => refused.get(object) ?? []);
      manifest.conclude(problems, clock.monotonicMs());
    }
  }

  /** A skipped file keeps its claims, and a deleted one does not. */
  #claims(present: ReadonlySet<string>): Claims {
    const manifests = [...this.#manifests.values()];
    const applied = this.#addons.all().flatMap(({ spec: { source }, status }) => {
      if (!present.has(source)) return [];
      return this.#manifests.get(source)?.divide(status?.objects).kept ?? status?.objects ?? [];
    });
    return {
      applied,
      objects: manifests.flatMap(({ objects }) => objects ?? []),
      brokenTexts: manifests.flatMap(({ brokenText }) => brokenText ?? []),
      areIncomplete: manifests.some(({ isBeingWritten }) => isBeingWritten),
    };
  }

  /** Prunes if it is time, and writes the record. Resolves with when the file needs another look. */
  async #settle(
    addon: Addon,
    manifest: Manifest,
    { writer, claims, startedMs }: { writer: ObjectWriter; claims: Claims; startedMs: number },
  ): Promise<number> {
    let { kept, dropped } = manifest.divide(addon.status?.objects);
    const hasSettled = manifest.settledAtMs <= startedMs;
    if (manifest.isApplied && hasSettled && manifest.retryAtMs <= startedMs) {
      const { left, problems } = await this.#prune(writer, dropped, claims);
      manifest.conclude(problems, this.#deps.clock.monotonicMs());
      dropped = left;
    }
    const { source } = addon.spec;
    const checksum = manifest.isApplied ? manifest.checksum : addon.spec.checksum;
    const status = { error: manifest.problem?.message, objects: [...kept, ...dropped] };
    this.#report(await this.#addons.save(addon, { spec: { source, checksum }, status }), manifest);
    if (manifest.needsRetry) return manifest.retryAtMs;
    return manifest.isApplied && dropped.length > 0 && !hasSettled ? manifest.settledAtMs : Infinity;
  }

  async #prune(
    writer: ObjectWriter,
    dropped: readonly AppliedObject[],
    claims: Claims,
  ): Promise<{ left: AppliedObject[]; problems: Problem[] }> {
    const { remove, hold: left } = planPruning(dropped, claims);
    const problems: Problem[] = [];
    for (const object of remove) {
      const problem = await writer.delete(object);
      const { kind, namespace, name } = object;
      if (problem === undefined) {
        this.#deps.log.info("deleted an object that no manifest has any more", { kind, namespace, name });
        continue;
      }
      problems.push(problem);
      left.push(object);
    }
    return { left, problems };
  }

  #report(addon: Addon, manifest: Manifest): void {
    const { problem } = manifest;
    const file = addon.spec.source;
    if (problem === undefined && !manifest.isApplied) return;
    const message = problem === undefined ? `Applied ${file}` : `${file}: ${problem.message}`;
    if (message === manifest.reported) return;
    manifest.reported = message;
    const type = problem === undefined ? "Normal" : "Warning";
    this.#events.record(referenceTo(ADDONS, addon), { type, reason: problem?.reason ?? "AppliedManifest", message });
    if (problem === undefined) this.#deps.log.info("applied a manifest", { file });
    else this.#deps.log.warn("cannot apply a manifest", { file, error: problem.message });
  }

  async #removeDisabled(writer: ObjectWriter, claims: Claims): Promise<void> {
    for (const addon of this.#addons.all().filter(({ spec }) => isDisabled(this.#deps, spec.source))) {
      const { left, problems } = await this.#prune(writer, addon.status?.objects ?? [], claims);
      if (problems.length > 0) throw new Error(`${addon.spec.source} is disabled: ${problems[0]?.message}`);
      if (left.length === 0) await this.#addons.delete(addon);
    }
  }
}
