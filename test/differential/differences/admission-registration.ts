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
  {
    // Upstream's handlers have by then filled in a pod's grace period, a namespace's uid and a token request's name.
    name: "A review shows a deletion's options and a token request as they were sent",
    excuses({ request: { label }, outcome: { body } }) {
      if (!Array.isArray(body?.calls)) return;
      for (const { review } of body.calls) {
        if (label === "delete a pod") delete review.request.options.gracePeriodSeconds;
        if (label === "delete a namespace") delete review.request.options.preconditions;
        if (label !== "ask for a token") continue;
        for (const field of ["name", "uid", "creationTimestamp"]) delete review.request.object.metadata[field];
      }
    },
  },
  {
    // Upstream shows it to the later webhooks, and prunes it before the write.
    name: "A field that a webhook adds outside a custom kind's schema is dropped at once",
    excuses({ request: { label }, outcome: { body } }) {
      if (label === "create a gadget") delete body?.calls?.spec?.unknown;
    },
  },
];
