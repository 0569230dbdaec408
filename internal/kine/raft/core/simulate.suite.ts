import { RaftNode } from "./node.ts";
import { simulate } from "./simulation.suite.ts";

// A program: simulate.suite.ts [COUNT [FIRST_SEED]]. It prints totals, or dies naming the first seed that fails.

const [count = 1000, first = 1] = process.argv.slice(2).map(Number);
if (!Number.isInteger(count) || !Number.isInteger(first)) throw new Error("give a count and a first seed, as numbers");
const totals = {};
for (let seed = first; seed < first + count; seed++) {
  for (const [name, value] of Object.entries({ seeds: 1, ...simulate(RaftNode, seed) })) {
    totals[name] = (totals[name] ?? 0) + value;
  }
}
console.log(JSON.stringify(totals));
