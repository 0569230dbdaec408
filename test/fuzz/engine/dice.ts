import { crc32 } from "node:zlib";
import { seededRandom } from "../../support/seeded-random.ts";

export const SEED = Number(process.env.PROA_TEST_SEED ?? 1);

/** The choices of one case. They follow from the seed and the case's name alone, so adding a target changes no other. */
export class Dice {
  readonly #random: () => number;

  constructor(name: string) {
    this.#random = seededRandom(crc32(`${SEED} ${name}`));
  }

  below(limit: number): number {
    return Math.floor(this.#random() * limit);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }
}

/** How inputs of one sort are changed. */
export interface Mutator<Seed = unknown, Input = Seed> {
  asIs(seed: Seed): Input;
  mutate(seed: Seed, dice: Dice): Input;
  /** Inputs of one repetitive form, at any length. */
  stretch(seed: Seed, dice: Dice): (length: number) => Input;
}
