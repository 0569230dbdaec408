import type { Difference } from "../support/compare.ts";

export const differences: Difference[] = [
  {
    name: "A bad request never gets a 500",
    excuses: (upstream, proa) => upstream.outcome.code === 500 && proa.outcome.code >= 400 && proa.outcome.code < 500,
  },
  {
    name: "A kind that proa stores but does not act on says so",
    excuses(_upstream, { outcome }) {
      outcome.warnings = outcome.warnings.filter((warning) => !warning.startsWith("proa does not act on "));
    },
  },
];
