import type {
  Container,
  EphemeralContainer,
  PodSecurityContext,
  PodSpec,
  PodTemplateSpec,
  SecurityContext,
  Volume,
} from "../../../../api/generated/core-v1.ts";
import { allContainers } from "../../../../api/pod.ts";

/** One control of the Pod Security Standards. */
export interface Check {
  /** The short name by which people know its failure. */
  reason: string;
  /** What the offenders must do. */
  rule: string;
  /** The minor version of Kubernetes that brought it in. */
  since?: number;
  /** A looser check that this one makes redundant. */
  replaces?: Check;
  /** The parts of the pod that break it, such as `container "web"`. */
  offenders(pod: PodTemplateSpec, minor: number): string[];
}

export interface Violation {
  reason: string;
  detail: string;
}

export function containersWhere(
  spec: PodSpec,
  offends: (container: Container | EphemeralContainer) => unknown,
): string[] {
  return allContainers(spec)
    .filter(offends)
    .map(({ name }) => `container "${name}"`);
}

/** For a setting that both the pod and its containers have. */
export function contextsWhere(
  spec: PodSpec,
  offends: (context: PodSecurityContext | SecurityContext) => unknown,
): string[] {
  return [
    ...(offends(spec.securityContext ?? {}) ? ["pod"] : []),
    ...containersWhere(spec, ({ securityContext = {} }) => offends(securityContext)),
  ];
}

export function volumesWhere({ volumes = [] }: PodSpec, offends: (volume: Volume) => unknown): string[] {
  return volumes.filter(offends).map(({ name }) => `volume "${name}"`);
}

/** For a seccomp or an AppArmor profile. An unset one passes. */
export function isUnconfined(profile: { type: string } | undefined): boolean {
  return profile !== undefined && profile.type !== "RuntimeDefault" && profile.type !== "Localhost";
}
