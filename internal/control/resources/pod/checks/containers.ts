import { type FieldError, forbidden, invalid, notFound, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsLabelErrors } from "../../../../api/names.ts";
import { isSidecar } from "../../../../api/pod.ts";
import { checkEach, checkName, uniqueness } from "../../validation/basics.ts";
import {
  each,
  fields,
  oneOf,
  present,
  requiredName,
  requiredOneOf,
  unsetFields,
  when,
} from "../../validation/combinators.ts";
import { checkPortNumber, checkProtocol, portNameErrors } from "../../validation/ports.ts";
import { checkEnv, checkEnvFrom } from "./environment.ts";
import { checkHandlers, HANDLER_FIELDS } from "./handlers.ts";
import { checkVolumeUse } from "./mounts.ts";
import { checkClaimUse, checkRequirements } from "./resources.ts";
import { checkContainerSecurity } from "./security.ts";

/** What a container may refer to in the pod around it. */
export interface Surroundings {
  spec: core.PodSpec;
  volumes: ReadonlyMap<string, core.Volume>;
  claims: ReadonlySet<string>;
}

export function checkContainers(specPath: string, pod: Surroundings): FieldError[] {
  const { containers, initContainers = [], ephemeralContainers, terminationGracePeriodSeconds = 0 } = pod.spec;
  const unique = uniqueness();
  const targets = new Set([...containers, ...initContainers].map(({ name }) => name));
  const hostPorts = uniqueness();
  const hasUnnamed = containers.some(({ name }) => !name);
  return [
    ...present(`${specPath}.containers`, containers),
    ...checkEach(`${specPath}.containers`, containers, (path, container) => [
      ...checkAnyContainer(path, container, pod),
      ...unique(`${path}.name`, container.name),
      ...checkHandlers(path, container, terminationGracePeriodSeconds),

      ...checkHostPorts(path, container, hostPorts),
    ]),
    ...checkEach(`${specPath}.initContainers`, initContainers, (path, container) => [
      ...checkAnyContainer(path, container, pod),

      ...(container.name || hasUnnamed ? unique(`${path}.name`, container.name) : []),
      // They run one at a time, so each has the host's ports to itself. Upstream reports all at index 0.
      ...checkHostPorts(`${specPath}.initContainers[0]`, container, uniqueness()),
      ...(isSidecar(container)
        ? checkHandlers(path, container, terminationGracePeriodSeconds)
        : checkNoHandlers(path, container)),
    ]),
    ...checkEach(`${specPath}.ephemeralContainers`, ephemeralContainers, (path, container) => [
      ...checkAnyContainer(path, container, pod),
      ...checkImageTrimmed(path, container),
      ...unique(`${path}.name`, container.name),
      ...checkEphemeralContainer(path, container, targets),
    ]),
  ];
}

/** For pods only: a template may hold a blank image, for a controller to fill in. */
export function checkImageTrimmed(path: string, { image = "" }: core.Container): FieldError[] {
  return when(image !== image.trim(), invalid(`${path}.image`, image, "must not start or end with white space"));
}

const checkOwnFields = fields<core.Container>({
  name: requiredName(dnsLabelErrors),
  image: present,
  terminationMessagePolicy: oneOf("File", "FallbackToLogsOnError"),
  ports: checkPorts,
  env: checkEnv,
  envFrom: checkEnvFrom,
  imagePullPolicy: oneOf("Always", "IfNotPresent", "Never"),
  resources: checkRequirements,
});

function checkAnyContainer(path: string, container: core.Container, pod: Surroundings): FieldError[] {
  return [
    ...checkOwnFields(path, container),
    ...checkVolumeUse(path, container, pod.volumes),
    ...checkClaimUse(`${path}.resources.claims`, container.resources.claims, pod.claims),
    ...checkResizePolicy(`${path}.resizePolicy`, container.resizePolicy, pod.spec),
    ...checkContainerSecurity(`${path}.securityContext`, container.securityContext, pod.spec),
  ];
}

function checkPorts(path: string, ports: core.ContainerPort[] | undefined): FieldError[] {
  const unique = uniqueness();
  return checkEach(path, ports, (at, { name, containerPort, hostPort, protocol }) => {
    const nameErrors = name ? checkName(`${at}.name`, name, portNameErrors) : [];
    return [
      ...(name && nameErrors.length === 0 ? unique(`${at}.name`, name) : nameErrors),
      ...(containerPort ? checkPortNumber(`${at}.containerPort`, containerPort) : [required(`${at}.containerPort`)]),
      ...checkPortNumber(`${at}.hostPort`, hostPort),
      ...checkProtocol(`${at}.protocol`, protocol),
    ];
  });
}

function checkHostPorts(path: string, { ports }: core.Container, unique: ReturnType<typeof uniqueness>): FieldError[] {
  return checkEach(`${path}.ports`, ports, (at, { protocol, hostIP = "", hostPort }) =>
    hostPort ? unique(`${at}.hostPort`, `${protocol}/${hostIP}/${hostPort}`) : [],
  );
}

function checkResizePolicy(
  path: string,
  policies: core.ContainerResizePolicy[] | undefined,
  spec: core.PodSpec,
): FieldError[] {
  const unique = uniqueness();
  return checkEach(path, policies, (at, { resourceName, restartPolicy }) => [
    ...unique(at, resourceName),
    ...requiredOneOf("cpu", "memory")(path, resourceName),
    ...requiredOneOf("NotRequired", "RestartContainer")(path, restartPolicy),
    ...when(
      spec.restartPolicy === "Never" && restartPolicy !== "NotRequired",
      invalid(path, restartPolicy, "must be NotRequired, since the pod's restartPolicy is Never"),
    ),
  ]);
}

const checkNoHandlers = unsetFields<core.Container>(
  HANDLER_FIELDS,
  "an init container can have this only with restartPolicy: Always",
);

const NOT_EPHEMERAL = "cannot be set for an ephemeral container";
const checkNoService = unsetFields<core.Container>([...HANDLER_FIELDS, "ports", "resizePolicy"], NOT_EPHEMERAL);
const checkNoSubPaths = each(unsetFields<core.VolumeMount>(["subPath", "subPathExpr"], NOT_EPHEMERAL));

function checkEphemeralContainer(path: string, container: core.EphemeralContainer, targets: Set<string>): FieldError[] {
  const { targetContainerName: target, resources } = container;
  return [
    ...when(target && !targets.has(target), notFound(`${path}.targetContainerName`, target)),
    ...checkNoService(path, container),
    ...when(resources.limits ?? resources.requests ?? resources.claims, forbidden(`${path}.resources`, NOT_EPHEMERAL)),
    ...checkNoSubPaths(`${path}.volumeMounts`, container.volumeMounts),
  ];
}
