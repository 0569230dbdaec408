import { request } from "node:https";
import { test } from "vitest";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../../internal/api/generated/flowcontrol-v1.ts";
import { grant, make, ruleOf, until } from "../access/setup.ts";

const SCHEMA_HEADER = "x-kubernetes-pf-flowschema-uid";

export function flowControlSuite(pair) {
  test("requests fall under the same FlowSchemas and levels", () =>
    pair.agree(async (api) => {
      const names = new Map();
      for (const resource of [FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS]) {
        for (const { metadata } of (await api.quiet.get(api.path(resource))).json.items)
          names.set(metadata.uid, metadata.name);
      }
      const callers = [
        undefined,
        { user: "someone" },
        { user: "system:anonymous" },
        { user: "system:kube-scheduler" },
        { user: "system:node:a", groups: ["system:nodes"] },
        ...["kube-system:x", "default:x"].map((it) => ({ user: `system:serviceaccount:${it}` })),
      ];
      const leases = ["kube-node-lease", "kube-system"].map(
        (it) => `/apis/coordination.k8s.io/v1/namespaces/${it}/leases/a`,
      );
      for (const as of callers) {
        for (const path of ["/healthz", "/healthz/ping", "/api", "/api/v1/pods", "/api/v1/nodes/a/status", ...leases]) {
          const { headers } = await api.quiet.get(path, { as });
          const uids = [headers[SCHEMA_HEADER], headers["x-kubernetes-pf-prioritylevel-uid"]];
          api.note(
            `${as?.user} ${path}`,
            uids.map((uid) => names.get(uid)),
          );
        }
      }
    }));

  test("a full level that does not queue answers 429, and serves again when its seat is free", () =>
    pair.agree(async (api) => {
      const name = api.namespace;
      const as = await grant(api, "limited", [ruleOf("create list", "configmaps")]);
      const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: { type: "Reject" } };
      await make(api, PRIORITY_LEVEL_CONFIGURATIONS, name, { spec: { type: "Limited", limited } });
      const resourceRules = [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"] }];
      const rules = [{ subjects: [{ kind: "User", user: { name: as.user } }], resourceRules }];
      const { metadata } = await make(api, FLOW_SCHEMAS, name, {
        spec: { priorityLevelConfiguration: { name }, rules },
      });
      const list = () => api.quiet.get(api.path(CONFIG_MAPS), { as });
      await until(list, ({ headers, status }) => headers[SCHEMA_HEADER] === metadata.uid && status === 200);

      // A request whose body does not come holds the level's one seat. The lists may have had it first.
      const { url, tls } = api.server;
      const held = [];
      const refused = await until(
        () => {
          const headers = { "impersonate-user": as.user, "content-type": "application/json", "content-length": 99 };
          held.push(request(url + api.path(CONFIG_MAPS), { ...tls, method: "POST", headers }).on("error", () => {}));
          held.at(-1).write("{");
          return list();
        },
        ({ status }) => status === 429,
      );
      api.note("retry-after", Number(refused.headers["retry-after"]) >= 1);
      api.note("others", (await api.quiet.get(api.path(CONFIG_MAPS))).status);
      for (const it of held) it.destroy();
      await until(list, ({ status }) => status === 200);
    }));
}
