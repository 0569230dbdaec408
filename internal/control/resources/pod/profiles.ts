import { type FieldError, forbidden, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { AppArmorProfile, PodTemplateSpec, SeccompProfile } from "../../../api/generated/core-v1.ts";
import { deepEqual, own } from "../../../api/json.ts";
import { allContainers } from "../../../api/pod.ts";
import { type Check, ifSet, requiredOneOf, when } from "../validation/combinators.ts";
import { checkDescendingPath } from "../validation/paths.ts";
import { flatMapContainers } from "./parts.ts";

/** Seccomp and AppArmor profiles, as fields and as the annotations that came before the fields. */

export const SECCOMP_POD_ANNOTATION = "seccomp.security.alpha.kubernetes.io/pod";
export const SECCOMP_ANNOTATION_PREFIX = "container.seccomp.security.alpha.kubernetes.io/";
export const APPARMOR_ANNOTATION_PREFIX = "container.apparmor.security.beta.kubernetes.io/";

type Profile = SeccompProfile | AppArmorProfile;

const TYPES = ["Localhost", "RuntimeDefault", "Unconfined"];
const MAX_APPARMOR_NAME_BYTES = 4095;

export const checkSeccompProfile = profileCheck(checkDescendingPath);

const checkKnownAppArmorProfile = profileCheck((path, name) => [
  ...when(name === "", required(path, "name the profile that is loaded on the node")),
  ...when(name !== name.trim(), invalid(path, name, "must not start or end with white space")),
  ...when(Buffer.byteLength(name) > MAX_APPARMOR_NAME_BYTES, tooLong(path, MAX_APPARMOR_NAME_BYTES)),
]);

export const checkAppArmorProfile = ifSet<Profile>((path, { type, localhostProfile }) =>
  checkKnownAppArmorProfile(path, TYPES.includes(type) ? { type, localhostProfile } : { type }),
);

function profileCheck(checkLocalName: Check<string>): Check<Profile | undefined> {
  return ifSet<Profile>(
    (path, { type }) => requiredOneOf(...TYPES)(`${path}.type`, type),
    (path, { type, localhostProfile: name }) => {
      const at = `${path}.localhostProfile`;
      if (type !== "Localhost") return when(name !== undefined, invalid(at, name, "is only for the type Localhost"));
      return name === undefined ? [required(at, "the type Localhost needs it")] : checkLocalName(at, name);
    },
  );
}

function parseAppArmor(annotation: string): Profile | undefined {
  if (annotation === "unconfined") return { type: "Unconfined" };
  if (annotation === "runtime/default") return { type: "RuntimeDefault" };
  if (!annotation.startsWith("localhost/")) return undefined;
  return { type: "Localhost", localhostProfile: annotation.slice("localhost/".length) };
}

function parseSeccomp(annotation: string): Profile | undefined {
  return annotation === "docker/default" ? { type: "RuntimeDefault" } : parseAppArmor(annotation);
}

export function checkProfileAnnotations(path: string, { metadata, spec }: PodTemplateSpec): FieldError[] {
  const names = new Set(allContainers(spec).map(({ name }) => name));
  const expected = "must be runtime/default, unconfined or localhost/<profile>";
  return Object.entries(metadata.annotations ?? {}).flatMap(([key, value]) => {
    if (key === SECCOMP_POD_ANNOTATION || key.startsWith(SECCOMP_ANNOTATION_PREFIX)) {
      const profile = parseSeccomp(value);
      const at = `${path}.${key}`;
      return profile ? checkDescendingPath(at, profile.localhostProfile) : [invalid(at, value, expected)];
    }
    if (!key.startsWith(APPARMOR_ANNOTATION_PREFIX)) return [];
    const name = key.slice(APPARMOR_ANNOTATION_PREFIX.length);
    return [
      ...when(!names.has(name), invalid(`${path}[${key}]`, name, "the pod has no container of this name")),
      ...when(value !== "" && !parseAppArmor(value), invalid(`${path}[${key}]`, value, expected)),
    ];
  });
}

/** Where a field and an annotation both name a profile, they must name the same one. */
export function checkProfilesAgree(specPath: string, { metadata, spec }: PodTemplateSpec): FieldError[] {
  if (metadata.annotations === undefined) return [];
  const compare = (path: string, field: Profile | undefined, key: string, parse: typeof parseSeccomp) => {
    const annotation = own(metadata.annotations, key);
    if (field === undefined || annotation === undefined || !TYPES.includes(field.type)) return [];
    const other = parse(annotation);
    const why = `differs from the annotation ${key}: remove the annotation`;
    if (other?.type !== field.type) return [forbidden(`${path}.type`, why)];
    const differs = field.type === "Localhost" && other.localhostProfile !== field.localhostProfile;
    return when(differs, forbidden(`${path}.localhostProfile`, why));
  };
  const { seccompProfile, appArmorProfile } = spec.securityContext ?? {};
  return [
    ...compare(`${specPath}.securityContext.seccompProfile`, seccompProfile, SECCOMP_POD_ANNOTATION, parseSeccomp),
    ...flatMapContainers(specPath, spec, (path, { name, securityContext: context }) => {
      const at = `${path}.securityContext`;
      const appArmor = spec.os?.name === "windows" ? undefined : (context?.appArmorProfile ?? appArmorProfile);
      return [
        ...compare(`${at}.seccompProfile`, context?.seccompProfile, SECCOMP_ANNOTATION_PREFIX + name, parseSeccomp),
        ...compare(`${at}.appArmorProfile`, appArmor, APPARMOR_ANNOTATION_PREFIX + name, parseAppArmor),
      ];
    }),
  ];
}

/** Copies a new pod's AppArmor annotations into the fields that kubelets read. Returns the keys to warn of. */
export function adoptAppArmorAnnotations({ metadata, spec }: PodTemplateSpec): string[] {
  if (spec.os?.name === "windows") return [];
  return allContainers(spec).flatMap((container) => {
    const key = APPARMOR_ANNOTATION_PREFIX + container.name;
    const annotation = own(metadata.annotations, key);
    if (annotation === undefined || container.securityContext?.appArmorProfile) return [];
    const profile = parseAppArmor(annotation);
    if (profile === undefined || checkAppArmorProfile("", profile).length > 0) return [key];
    if (deepEqual(profile, spec.securityContext?.appArmorProfile)) return [];
    container.securityContext = { ...container.securityContext, appArmorProfile: profile };
    return [key];
  });
}
