import type { Difference } from "../support/compare.ts";

const SERVICE_PART = /(?<=\.clientConfig\.service\.)name(space)?(?= )/;

export const differences: Difference[] = [
  {
    // Upstream blames `namespace` when `name` is missing, and the other way round.
    name: "A webhook's Service is refused for the field that it lacks",
    excuses({ request, outcome: { body } }) {
      if (!request.path.includes("webhookconfigurations") || !body?.causes) return;
      body.causes = body.causes
        .map((it) => it.replace(SERVICE_PART, (_, space) => (space ? "name" : "namespace")))
        .sort();
    },
  },
  {
    // Upstream prints its Go structure: `&LabelSelector{MatchLabels:map[string]string{app: web,},...`.
    name: "A policy binding's row shows its selector as kubectl takes it",
    excuses({ outcome: { body } }, proa) {
      for (const [index, { cells }] of (body?.rows ?? []).entries()) {
        if (String(cells[2]).startsWith("&LabelSelector{")) cells[2] = proa.outcome.body?.rows?.[index]?.cells[2];
      }
    },
  },
  {
    // Upstream counts `rules: []` as a change from no rules, although it stores neither.
    name: "An empty list or map counts as unset",
    excuses({ request, outcome: { body } }, proa) {
      if (!body?.kind?.endsWith("WebhookConfiguration") || !body.metadata?.generation || request.method === "GET")
        return;
      const sendsEmpty = /:\[\]|"caBundle":""|"matchLabels":\{\}/.test(JSON.stringify(request.body));
      if (sendsEmpty && body.metadata.generation === proa.outcome.body?.metadata?.generation + 1)
        body.metadata.generation--;
    },
  },
];
