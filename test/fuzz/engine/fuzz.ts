import { fullRun } from "../../support/full-run.ts";
import { Dice, type Mutator, SEED } from "./dice.ts";
import type { Watchdog } from "./watchdog.ts";

export interface Target {
  name: string;
  mutator: Mutator;
  /** Each must be taken as it is, or its mutations would test only the first check. */
  seeds: unknown[];
  /** Where being refused is all that a sound input can come to. */
  areSeedsRefused?: boolean;
  run(input): unknown;
  /** The exported parsers that `run` stands for, besides itself. */
  covers?: unknown[];
  /** How it says no: classes of error, or the messages of a plain `Error`. */
  refusals?: (RegExp | (new (...args) => Error))[];
  /** Of the usual number of cases: less where each is slow. */
  share?: number;
  /** If the usual long inputs would be past a limit on size, which would refuse them unread. */
  longest?: number;
}

const SCALE = fullRun ? 20 : 1;
const [MUTATIONS, STRETCHES] = [300 * SCALE, 24 * SCALE];
const MAX_FAILURES = 3;
// A refusal that only passes on one of the engine's own errors names no cause.
const ACCIDENT = /Cannot read prop|Cannot convert|Cannot destructure|is not a function|is not iterable|call stack size/;

const LONGEST = 64 * 1024;
const GROWTH = 4;
// Linear work grows 4 times, and quadratic 16. Below these times, noise outweighs that.
const [WORST_RATIO, SUSPECT_MS, SLOW_MS] = [10, 8, 120];

const PROTOTYPES = [Object.prototype, Array.prototype, String.prototype, Function.prototype, Object];
const propertyCount = () => PROTOTYPES.reduce((sum, it) => sum + Reflect.ownKeys(it).length, 0);

/** What went wrong, each with its seed and input. */
export async function fuzz(target: Target, watchdog: Watchdog): Promise<string[]> {
  const { name, mutator, seeds, share = 1 } = target;
  const failures = new Map<string, string>();
  const check = async (kind: string, mean: number, make: (seed: unknown, dice: Dice) => Case): Promise<void> => {
    const count = Math.floor(mean + new Dice(`${name} ${kind}`).below(100) / 100);
    for (let index = 0; index < count && failures.size < MAX_FAILURES; index++) {
      const dice = new Dice(`${name} ${kind} ${index}`);
      const { input, judge } = make(kind === "seed" ? seeds[index] : dice.pick(seeds), dice);
      const label = `PROA_TEST_SEED=${SEED}, ${name}, ${kind} ${index}: ${show(input)}`;
      watchdog.begin(label);
      const fault = await judge();
      if (fault) failures.set(fault.replace(/\d+/g, "").slice(0, 60), `${fault}\n${label}`);
    }
  };
  await check("seed", seeds.length, (seed) => {
    const input = mutator.asIs(seed);
    return { input, judge: () => faultOf(target.areSeedsRefused ? target : { ...target, refusals: [] }, input) };
  });
  await check("mutation", MUTATIONS * share, (seed, dice) => {
    const input = mutator.mutate(seed, dice);
    return { input, judge: () => faultOf(target, input) };
  });
  await check("stretch", STRETCHES * share, (seed, dice) => {
    const stretched = mutator.stretch(seed, dice);
    return { input: stretched(48), judge: () => faultAtLength(target, stretched) };
  });
  return [...failures.values()];
}

interface Case {
  input: unknown;
  judge(): Promise<string | undefined>;
}

async function faultOf({ run, refusals = [] }: Target, input: unknown): Promise<string | undefined> {
  const properties = propertyCount();
  try {
    await run(input);
  } catch (error) {
    const isRefusal = refusals.some((it) =>
      it instanceof RegExp ? error.constructor === Error && it.test(error.message) : error instanceof it,
    );
    if (!isRefusal || ACCIDENT.test(error.message)) return `throws ${shorten(String(error?.stack ?? error), 700)}`;
  }
  return propertyCount() === properties ? undefined : "pollutes a prototype";
}

async function faultAtLength(target: Target, stretched: (length: number) => unknown): Promise<string | undefined> {
  let fault: string | undefined;
  // Processor time, so that a busy machine does not count.
  const timeMs = async (length: number): Promise<number> => {
    const input = stretched(length);
    const before = process.threadCpuUsage();
    fault ??= await faultOf(target, input);
    const { user, system } = process.threadCpuUsage(before);
    return (user + system) / 1000;
  };
  const { longest = LONGEST } = target;
  let shortMs = await timeMs(longest / GROWTH);
  if (fault || shortMs < SUSPECT_MS) return fault;
  // A collection can fall into any one run, so it takes three in a row.
  for (let round = 1; ; round++) {
    const longMs = await timeMs(longest);
    if (fault || longMs < SLOW_MS || longMs < shortMs * WORST_RATIO) return fault;
    if (round === 3)
      return `is super-linear: ${Math.round(shortMs)} ms, and ${Math.round(longMs)} ms at 4 times the length`;
    shortMs = await timeMs(longest / GROWTH);
  }
}

function show(input: unknown): string {
  return shorten(Buffer.isBuffer(input) ? `hex ${input.toString("hex")}` : JSON.stringify(input), 4000);
}

function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most / 2)} ... ${text.slice(-most / 2)}`;
}
