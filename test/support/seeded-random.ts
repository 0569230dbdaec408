import { hash } from "node:crypto";

/** As Math.random, with the same numbers for the same seed. */
export function seededRandom(seed: number): () => number {
  let draws = 0;
  return () => hash("sha256", `${seed} ${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
}
