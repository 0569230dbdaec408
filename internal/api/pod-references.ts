import type { Pod, PodSpec, Volume } from "./generated/core-v1.ts";
import type { ObjectMeta } from "./generated/meta-v1.ts";
import { own } from "./json.ts";
import { allContainers } from "./pod.ts";

export const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

export function isMirrorPod({ metadata }: { metadata: ObjectMeta }): boolean {
  return own(metadata.annotations, MIRROR_ANNOTATION) !== undefined;
}

/** The objects of its namespace that a pod needs, by their resource's plural. A name may come twice. */
export function referencesOf({ metadata, spec, status }: Pod): Record<string, string[]> {
  const volumes = spec.volumes ?? [];
  const projected = volumes.flatMap((volume) => volume.projected?.sources ?? []);
  const madeClaims = status.resourceClaimStatuses ?? [];
  return {
    serviceaccounts: named([spec.serviceAccountName]),
    secrets: named([
      ...(spec.imagePullSecrets ?? []).map(({ name }) => name),
      ...environmentNames(spec, "secret"),
      ...volumes.map(secretOfVolume),
      ...projected.map(({ secret }) => secret?.name),
    ]),
    configmaps: named([
      ...environmentNames(spec, "configMap"),
      ...[...volumes, ...projected].map(({ configMap }) => configMap?.name),
    ]),
    persistentvolumeclaims: named(
      volumes.map((it) => (it.ephemeral ? `${metadata.name}-${it.name}` : it.persistentVolumeClaim?.claimName)),
    ),
    resourceclaims: named(
      (spec.resourceClaims ?? []).map(
        (claim) => claim.resourceClaimName ?? madeClaims.find(({ name }) => name === claim.name)?.resourceClaimName,
      ),
    ),
  };
}

export function environmentNames(spec: PodSpec, kind: "secret" | "configMap"): string[] {
  return allContainers(spec).flatMap(({ env = [], envFrom = [] }) =>
    named([
      ...envFrom.map((source) => source[`${kind}Ref`]?.name),
      ...env.map(({ valueFrom }) => valueFrom?.[`${kind}KeyRef`]?.name),
    ]),
  );
}

function secretOfVolume(volume: Volume): string | undefined {
  const { secret, azureFile, csi, cephfs, cinder, flexVolume, rbd, scaleIO, iscsi, storageos } = volume;
  const withReference = cephfs ?? cinder ?? flexVolume ?? rbd ?? scaleIO ?? iscsi ?? storageos;
  return (secret ?? azureFile)?.secretName ?? (csi?.nodePublishSecretRef ?? withReference?.secretRef)?.name;
}

function named(names: (string | undefined | null)[]): string[] {
  return names.filter((name): name is string => Boolean(name));
}
