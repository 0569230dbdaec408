import { COMPONENT_STATUSES } from "../../../internal/api/generated/core-v1.ts";
import { RUNTIME_CLASSES } from "../../../internal/api/generated/node-v1.ts";
import { PRIORITY_CLASSES } from "../../../internal/api/generated/scheduling-v1.ts";
import { AS_TABLE } from "../support/api.ts";
import { crossed, showTable, tryCreates } from "../support/variants.ts";

export const scripts = {
  async "the system's priority classes"(api) {
    const names = ["system-cluster-critical", "system-node-critical"];
    const metadata = [...names, "system-other", "other"].map((name) => ({ name }));
    await tryCreates(
      api,
      PRIORITY_CLASSES,
      {},
      crossed({ metadata, value: [1e9, 1e9 + 1, 2e9], globalDefault: [false, true] }),
    );
    for (const path of names.map((name) => api.path(PRIORITY_CLASSES, name))) {
      await showTable(api, path);
      await api.delete(path, undefined, { message: /this is .*/ });
    }
  },

  async "a runtime class's overhead and tolerations, and its creation by an update"(api) {
    const overheads = [
      { "hugepages-2Mi": "2Mi" },
      { "hugepages-2Mi": "3Mi", cpu: "1" },
      { "example.com/gpu": "500m" },
      { cpu: "1u" },
    ];
    const toleration = { key: "a", effect: "NoExecute" };
    const tolerations = [
      [toleration, { ...toleration, tolerationSeconds: 1 }],
      [toleration, { ...toleration, operator: "Equal" }],
    ];
    const changes = [
      ...overheads.map((podFixed) => ({ overhead: { podFixed } })),
      ...crossed({ scheduling: crossed({ tolerations }) }),
    ];
    await tryCreates(api, RUNTIME_CLASSES, { handler: "runc" }, changes);
    const path = api.path(RUNTIME_CLASSES, "put");
    for (const handler of ["runc", "runc"]) await api.put(path, { metadata: { name: "put" }, handler });
    await api.delete(path);
  },

  async "the statuses of components"(api) {
    // Whether the other parts run is not the same for the two servers, and upstream lists them in any order.
    const names = ({ body }) => Object.assign(body, { items: body.items.map(({ metadata }) => metadata.name).sort() });
    await api.get(api.path(COMPONENT_STATUSES), { mask: names });
    for (const query of ["fieldSelector=metadata.name=etcd-0", "labelSelector=a=b"])
      await api.get(`${api.path(COMPONENT_STATUSES)}?${query}`);
    await api.get(api.path(COMPONENT_STATUSES, "etcd-0"));
    await api.get(api.path(COMPONENT_STATUSES, "etcd-0"), { headers: AS_TABLE });
    await api.get(api.path(COMPONENT_STATUSES, "other"));
    await api.delete(api.path(COMPONENT_STATUSES, "etcd-0"));
  },
};
