import type { Container, PodAffinityTerm, PodSpec, VolumeProjection } from "../../../api/generated/core-v1.ts";

/** Walks over the parts of a pod's spec that sit in several places. */

export const CONTAINER_LISTS = ["initContainers", "containers", "ephemeralContainers"] as const;

/** Visits containers of all three kinds, each with its own path below the spec's. */
export function flatMapContainers<T>(
  specPath: string,
  spec: PodSpec,
  visit: (path: string, container: Container) => T[],
): T[] {
  return CONTAINER_LISTS.flatMap((list) =>
    (spec[list] ?? []).flatMap((container, index) => visit(`${specPath}.${list}[${index}]`, container)),
  );
}

/** Each term of pod affinity and anti-affinity, required or preferred, by its path below the spec's. */
export function podAffinityTerms(specPath: string, { affinity }: PodSpec): [path: string, term: PodAffinityTerm][] {
  return (["podAffinity", "podAntiAffinity"] as const).flatMap((side) => {
    const path = `${specPath}.affinity.${side}`;
    const required = affinity?.[side]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
    const preferred = affinity?.[side]?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    return [
      ...required.map((term, index): [string, PodAffinityTerm] => [
        `${path}.requiredDuringSchedulingIgnoredDuringExecution[${index}]`,
        term,
      ]),
      ...preferred.map(({ podAffinityTerm }, index): [string, PodAffinityTerm] => [
        `${path}.preferredDuringSchedulingIgnoredDuringExecution[${index}].podAffinityTerm`,
        podAffinityTerm,
      ]),
    ];
  });
}

export function projectionsOf({ volumes = [] }: PodSpec): VolumeProjection[] {
  return volumes.flatMap(({ projected }) => projected?.sources ?? []);
}
