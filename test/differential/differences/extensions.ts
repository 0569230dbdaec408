import type { Difference } from "../support/compare.ts";

export const differences: Difference[] = [
  {
    name: "A custom kind's scale can be applied",
    excuses: ({ message = "" }, proa) =>
      /invalid group\/version: autoscaling\/v1/.test(message) && proa.outcome.code === 200,
  },
  {
    name: "A path that nothing serves gets a Status",
    excuses: (upstream, proa) => upstream.outcome.body === "404 page not found\n" && proa.outcome.code === 404,
  },
  {
    name: "An empty list or map counts as unset",
    excuses({ request, outcome: { body } }, proa) {
      if (!request.path.includes("/customresourcedefinitions")) return;
      if (body.status?.conditions?.length === 0) body.status.conditions = null;
      if (request.label?.endsWith(".items = true")) return body.code === proa.outcome.code;
      return request.label?.endsWith(".dependencies = {}");
    },
  },
  {
    name: "A webhook's Service is refused for the field that it lacks",
    excuses({ outcome: { body } }) {
      // Upstream mistakes the service's name and namespace for each other.
      const swapped = (cause) =>
        cause.replace(/(?<=webhookClientConfig\.service\.name)(space)? /, (_, space) => (space ? " " : "space "));
      if (body?.causes !== undefined) body.causes = body.causes.map(swapped).sort();
    },
  },
];
