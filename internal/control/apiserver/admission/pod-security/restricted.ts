import type { PodSpec, Volume } from "../../../../api/generated/core-v1.ts";
import { addedCapabilities, hostPathVolumes, unconfinedSeccomp } from "./baseline.ts";
import { type Check, containersWhere, contextsWhere, isUnconfined, volumesWhere } from "./check.ts";

const VOLUME_TYPES: (keyof Volume)[] = [
  "configMap",
  "csi",
  "downwardAPI",
  "emptyDir",
  "ephemeral",
  "image",
  "persistentVolumeClaim",
  "projected",
  "secret",
];

/** What `restricted` adds to `baseline`, in the order in which violations are listed. */
export const RESTRICTED: Check[] = [
  {
    reason: "allowPrivilegeEscalation != false",
    rule: "set securityContext.allowPrivilegeEscalation to false",
    since: 8,
    offenders: onLinux((spec) => containersWhere(spec, (it) => it.securityContext?.allowPrivilegeEscalation !== false)),
  },
  {
    reason: "unrestricted capabilities",
    rule: "securityContext.capabilities must drop ALL, and may add only NET_BIND_SERVICE",
    since: 22,
    replaces: addedCapabilities,
    offenders: onLinux((spec) =>
      containersWhere(spec, ({ securityContext }) => {
        const { add = [], drop = [] } = securityContext?.capabilities ?? {};
        return !drop.includes("ALL") || add.some((name) => name !== "NET_BIND_SERVICE");
      }),
    ),
  },
  {
    reason: "restricted volume types",
    rule: `use one of ${VOLUME_TYPES.join(", ")}`,
    replaces: hostPathVolumes,
    offenders: ({ spec }) => volumesWhere(spec, (volume) => !VOLUME_TYPES.some((type) => volume[type])),
  },
  {
    reason: "runAsNonRoot != true",
    rule: "set securityContext.runAsNonRoot to true, there or on the pod",
    offenders: ({ spec }) => [
      ...contextsWhere(spec, ({ runAsNonRoot }) => runAsNonRoot === false),
      ...containersLeftWithout(spec, "runAsNonRoot"),
    ],
  },
  {
    reason: "runAsUser=0",
    rule: "securityContext.runAsUser must not be 0",
    since: 23,
    offenders: ({ spec }) => contextsWhere(spec, ({ runAsUser }) => runAsUser === 0),
  },
  {
    reason: "seccompProfile",
    rule: "set securityContext.seccompProfile.type to RuntimeDefault or Localhost, there or on the pod",
    since: 19,
    replaces: unconfinedSeccomp,
    offenders: onLinux((spec) => [
      ...contextsWhere(spec, ({ seccompProfile }) => isUnconfined(seccompProfile)),
      ...containersLeftWithout(spec, "seccompProfile"),
    ]),
  },
];

/** A Windows pod cannot set these fields, and from v1.25 need not. */
function onLinux(offenders: (spec: PodSpec) => string[]): Check["offenders"] {
  return ({ spec }, minor) => (minor >= 25 && spec.os?.name === "windows" ? [] : offenders(spec));
}

function containersLeftWithout(spec: PodSpec, field: "runAsNonRoot" | "seccompProfile"): string[] {
  return containersWhere(spec, (it) => (it.securityContext?.[field] ?? spec.securityContext?.[field]) === undefined);
}
