import { type Backoff, backoffMs } from "../../../clock/clock.ts";
import type { AppliedObject } from "./addon.ts";
import type { ManifestObject } from "./parse.ts";
import { type Identity, idOf, matcherOf } from "./plan.ts";
import type { Content, Problem } from "./read.ts";

const RETRY: Backoff = { initialMs: 100, maxMs: 15_000 };
// About three seconds' worth.
const QUIET_FAILURES = 5;
const MAX_PROBLEMS_SHOWN = 5;
const MAX_PROBLEM_LENGTH = 1000;
/** How long content must stand before what it lacks is deleted: the rest of it, or another file, may be on its way. */
export const SETTLE_MS = 3000;

/** One content of one file, and how far applying it has come. */
export class Manifest {
  readonly checksum: string | undefined;
  readonly brokenText: string | undefined;
  readonly isBeingWritten: boolean;
  /** Unset if the file cannot be read. */
  readonly objects: Identity[] | undefined;
  readonly settledAtMs: number;
  /** Yet to be applied. */
  pending: ManifestObject[];
  retryAtMs = 0;
  /** What the last Event said. */
  reported: string | undefined;
  readonly #applied = new Map<string, AppliedObject>();
  #problems: Problem[] = [];
  #failures = 0;

  constructor(
    { checksum, objects, problem, brokenText, isBeingWritten = false }: Content,
    nowMs: number,
    before?: Manifest,
  ) {
    this.checksum = checksum;
    this.brokenText = brokenText;
    this.isBeingWritten = isBeingWritten;
    this.pending = objects;
    this.settledAtMs = nowMs + SETTLE_MS;
    if (problem === undefined) {
      this.objects = objects.map(({ group, kind, namespace, name }) => ({ group, kind, namespace, name }));
      return;
    }
    if (before !== undefined && before.checksum === checksum) {
      this.#failures = before.#failures;
      this.reported = before.reported;
    }
    this.conclude([problem], nowMs);
  }

  get isApplied(): boolean {
    return this.objects !== undefined && this.pending.length === 0;
  }

  /** Only new content mends a file that cannot be parsed. */
  get needsRetry(): boolean {
    return this.#problems.length > 0 && this.brokenText === undefined;
  }

  /** What the operator should be told, if anything. */
  get problem(): Problem | undefined {
    const [first] = this.#problems;
    const isEarly = this.#failures <= QUIET_FAILURES && this.#problems.every(({ mayPassSoon }) => mayPassSoon);
    if (first === undefined || isEarly) return undefined;
    const shown = this.#problems
      .slice(0, MAX_PROBLEMS_SHOWN)
      .map(({ message }) => message.slice(0, MAX_PROBLEM_LENGTH));
    const more = this.#problems.length - shown.length;
    return { reason: first.reason, message: [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join("; ") };
  }

  noteApplied(object: AppliedObject): void {
    this.#applied.set(idOf(object), object);
  }

  /** Ends an attempt. */
  conclude(problems: Problem[], nowMs: number): void {
    this.#problems = problems;
    this.#failures = problems.length === 0 ? 0 : this.#failures + 1;
    this.retryAtMs = problems.length === 0 ? 0 : nowMs + backoffMs(RETRY, this.#failures);
  }

  /** The objects on the file's record with those applied since, by whether the file still has them. */
  divide(recorded: readonly AppliedObject[] = []): { kept: AppliedObject[]; dropped: AppliedObject[] } {
    const all = [...new Map([...recorded.map((object) => [idOf(object), object] as const), ...this.#applied]).values()];
    const isKept = this.objects === undefined ? () => true : matcherOf(this.objects);
    return { kept: all.filter(isKept), dropped: all.filter((object) => !isKept(object)) };
  }
}
