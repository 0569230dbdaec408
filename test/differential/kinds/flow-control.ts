import { expect } from "vitest";
import {
  FLOW_SCHEMAS,
  PRIORITY_LEVEL_CONFIGURATIONS as LEVELS,
} from "../../../internal/api/generated/flowcontrol-v1.ts";
import { create, crossed, inSpec, showTable, tryCreates, tryPatches } from "../support/variants.ts";

const rejecting = inSpec({ type: "Limited", limited: { limitResponse: { type: "Reject" } } });

// The objects that a new cluster holds have no managers in proa.
function withoutManagers({ body }) {
  for (const { metadata } of [body, ...(body.items ?? [])]) delete metadata?.managedFields;
}

export const scripts = {
  async "the default schemas and levels"(api) {
    for (const resource of [FLOW_SCHEMAS, LEVELS]) {
      await api.get(api.path(resource), { mask: withoutManagers });
      await showTable(api, api.path(resource));
    }
    const options = { mask: withoutManagers };
    for (const name of ["exempt", "catch-all", "global-default"]) {
      await tryPatches(
        api,
        api.path(FLOW_SCHEMAS, name),
        [inSpec({ matchingPrecedence: 5 }), { metadata: { labels: { a: "b" } } }],
        options,
      );
      const shares = [0, 7, -1, 101].map((it) => ({ nominalConcurrencyShares: it, lendablePercent: it }));
      const patches = [...crossed({ exempt: [...shares, null] }), ...crossed({ limited: shares })];
      await tryPatches(api, api.path(LEVELS, name), patches.map(inSpec), options);
    }
  },

  async "a schema's URLs, and a level's queues"(api) {
    const urls = ["/", "a", "/a b", "/a//b", "/a*", "/*", "/a/*/b", "/*/*", "//*", "/a/"];
    const rules = urls.map((url) => [
      {
        subjects: [{ kind: "User", user: { name: "*" } }],
        nonResourceRules: [{ verbs: ["*"], nonResourceURLs: [url] }],
      },
    ]);
    const schemas = [...crossed({ rules }), ...crossed({ matchingPrecedence: [10_000, 10_001] })];
    await tryCreates(
      api,
      FLOW_SCHEMAS,
      inSpec({ priorityLevelConfiguration: { name: "system" } }),
      schemas.map(inSpec),
    );
    const queuing = crossed({ queues: [4, 1024, 1025, 1e7, 1e7 + 1], handSize: [2, 4, 6, 7] });
    await tryCreates(
      api,
      LEVELS,
      rejecting,
      queuing.map((it) => inSpec({ limited: { limitResponse: { type: "Queue", queuing: it } } })),
    );
  },

  async "a schema says whether its level is missing"(api) {
    const schema = await create(api, FLOW_SCHEMAS, "early", inSpec({ priorityLevelConfiguration: { name: "late" } }));
    const showWhenDangling = async (status) => {
      await expect
        .poll(async () => (await api.quiet.get(schema)).json.status.conditions?.[0].status, { timeout: 20_000 })
        .toBe(status);
      await api.get(schema);
    };
    await showWhenDangling("True");
    const level = await create(api, LEVELS, "late", rejecting);
    await showWhenDangling("False");
    await api.delete(level);
    await showWhenDangling("True");
    await api.delete(schema);
  },
};
