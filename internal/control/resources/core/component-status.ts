import { COMPONENT_STATUSES, type ComponentStatus } from "../../../api/generated/core-v1.ts";
import { unstored } from "../../apiserver/bootstrap/default-set.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { nameColumn } from "../tables/common.ts";

export const componentStatusStrategy: Strategy<ComponentStatus> = {
  resource: COMPONENT_STATUSES,
  deprecation: "v1 ComponentStatus is deprecated in v1.19+",
  async compute({ cluster: { settings, store } }) {
    // A part that fails ends the process, so one that this server runs is healthy for as long as it answers.
    const faultOf = (runs: boolean) => (runs ? undefined : "this server does not run it");
    const storeFault = await store.range({ key: "/registry/health" }).then(
      () => undefined,
      (error: Error) => error.message,
    );
    return [
      statusOf("controller-manager", faultOf(settings.runs.controllers)),
      statusOf("etcd-0", storeFault),
      statusOf("scheduler", faultOf(settings.runs.scheduler)),
    ];
  },
  columns: [
    nameColumn,
    {
      name: "Status",
      description: "Whether it works.",
      cell: ({ conditions }) => (conditions?.[0]?.status === "True" ? "Healthy" : "Unhealthy"),
    },
    { name: "Message", description: "What the check found.", cell: ({ conditions }) => conditions?.[0]?.message ?? "" },
    { name: "Error", description: "The check's error code.", cell: ({ conditions }) => conditions?.[0]?.error ?? "" },
  ],
};

function statusOf(name: string, fault: string | undefined): ComponentStatus {
  const healthy = { type: "Healthy", status: fault === undefined ? "True" : "False", message: fault ?? "ok" };
  return unstored<ComponentStatus>({ metadata: { name }, conditions: [healthy] });
}
