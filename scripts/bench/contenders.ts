import { prepareProa } from "../../test/support/proa.ts";
import { prepareUpstream } from "../../test/support/upstream.ts";
import type { Contender } from "./scenario.ts";

/** The report compares the first with each of the others. */
export const CONTENDERS: Contender[] = [
  { name: "proa", prepare: prepareProa },
  { name: "upstream", prepare: prepareUpstream },
];
