import { test } from "vitest";
import { LIMIT_RANGES, PERSISTENT_VOLUME_CLAIMS, PODS } from "../../../internal/api/generated/core-v1.ts";
import { dryCreate, make, until } from "../access/setup.ts";
import { claimOf, podOf } from "./objects.ts";

const cpu = (request, limit?) => ({ requests: request && { cpu: request }, limits: limit && { cpu: limit } });
const PODS_TO_TRY = [
  ...[
    cpu(),
    cpu("50m"),
    cpu("100m", "100m"),
    cpu("99999u", "1"),
    cpu("0", "1"),
    cpu("3"),
    cpu(undefined, "3"),
    cpu("500m", "2"),
    cpu("500m", "1001m"),
  ].map((size) => podOf([size])),
  podOf([cpu("1", "1"), cpu("1", "1500m")]),
  podOf([cpu("1", "1"), cpu()]),
  podOf([cpu("1", "1")], [cpu()]),
  podOf([cpu("1", "1")], [cpu("3", "3")]),
  podOf([cpu("1", "1")], [{ ...cpu("1500m", "1500m"), restartPolicy: "Always" }]),
  podOf([cpu()], [], { resources: cpu("1", "1") }),
  podOf([cpu("1", "1")], [], { resources: cpu("1", "3") }),
];
const RANGES = {
  "defaults for containers": {
    type: "Container",
    default: { cpu: "1", memory: "1Gi" },
    defaultRequest: { cpu: "200m" },
  },
  "bounds on containers": { type: "Container", min: { cpu: "100m" }, max: { cpu: "2" } },
  "a ratio for containers": { type: "Container", maxLimitRequestRatio: { cpu: "2" } },
  "bounds on pods": { type: "Pod", min: { cpu: "100m" }, max: { cpu: "2" } },
  "a ratio for pods": { type: "Pod", maxLimitRequestRatio: { cpu: "2" } },
};
const message = /(?:minimum|maximum) .*|ratio per \w+ is \w+/;

async function setRange(api, limits) {
  const mark = { type: "PersistentVolumeClaim", min: { storage: "1Mi" }, max: { storage: "1Gi" } };
  await make(api, LIMIT_RANGES, "range", { spec: { limits: [...limits, mark] } });
  await until(
    () => dryCreate(api.quiet, PERSISTENT_VOLUME_CLAIMS, claimOf("1")),
    ({ status }) => status === 403,
  );
}

export function limitRangerSuite(pair) {
  test.for(Object.keys(RANGES))("%s", (name) =>
    pair.agree(async (api) => {
      await make(api, PODS, "old", podOf([cpu("50m", "3")]));
      await setRange(api, [RANGES[name]]);
      for (const pod of PODS_TO_TRY) await dryCreate(api, PODS, pod, { message });
      await api.patch(api.path(PODS, "old"), "merge", { metadata: { labels: { a: "b" } } });
      for (const size of [cpu("1", "1500m"), cpu("1", "4")]) {
        await api.patch(api.path(PODS, "old/resize?dryRun=All"), "strategic", podOf([size]), { message });
      }
    }),
  );

  test("bounds on claims", () =>
    pair.agree(async (api) => {
      await make(api, PERSISTENT_VOLUME_CLAIMS, "old", claimOf("2Gi"));
      await setRange(api, []);
      for (const size of ["1Ki", "1Mi", "1Gi", "1025Mi"])
        await dryCreate(api, PERSISTENT_VOLUME_CLAIMS, claimOf(size), { message });
      const path = api.path(PERSISTENT_VOLUME_CLAIMS, "old");
      for (const part of ["", "/status"])
        await api.patch(path + part, "merge", { metadata: { labels: { a: "b" } } }, { message });
      await api.delete(path);
      await api.patch(path, "merge", { metadata: { finalizers: null } });
    }));
}
