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
  {
    name: "A new cluster has no Lease for the API server, and some more roles and bindings",
    excuses({ request, outcome }, proa) {
      if (request.label === "leases") outcome.body = outcome.body.filter((name) => !name.includes("/apiserver-"));
      if (/^(?:cluster)?role(?:binding)?s$/.test(request.label ?? ""))
        proa.outcome.body = proa.outcome.body.filter((name) => !/(?:^|\/)proa:/.test(name));
    },
  },
  {
    name: "A whole number may be written as 1.0 or 1e3",
    excuses: ({ message = "" }, proa) =>
      /cannot unmarshal number (?:\d+\.0|\de\d) /.test(message) && proa.outcome.code < 300,
  },
  {
    name: "A YAML key that overrides a merged one is no duplicate",
    excuses({ request, outcome }) {
      if (typeof request.body === "string" && request.body.includes("<<: *")) outcome.warnings = [];
    },
  },
];
