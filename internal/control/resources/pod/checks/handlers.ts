import { type FieldError, forbidden, invalid, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { checkNonNegative, checkRange } from "../../validation/basics.ts";
import { type Check, fields, ifSet, oneOf, positive, present, when } from "../../validation/combinators.ts";
import { checkPortNumber, checkPortNumberOrName } from "../../validation/ports.ts";

/** The fields by which the kubelet acts on a container that keeps running. */
export const HANDLER_FIELDS = ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] as const;

export function checkHandlers(path: string, container: core.Container, gracePeriodSeconds: number): FieldError[] {
  const hook = ifSet<core.LifecycleHandler>((at, handler) => checkHandler(at, handler, gracePeriodSeconds));
  return [
    ...hook(`${path}.lifecycle.postStart`, container.lifecycle?.postStart),
    ...hook(`${path}.lifecycle.preStop`, container.lifecycle?.preStop),
    ...checkProbes(path, container),
  ];
}

const anyProbe = ifSet<core.Probe>(
  checkHandler,
  fields({
    initialDelaySeconds: checkNonNegative,
    timeoutSeconds: checkNonNegative,
    periodSeconds: checkNonNegative,
    successThreshold: checkNonNegative,
    failureThreshold: checkNonNegative,
    terminationGracePeriodSeconds: positive,
  }),
);

const killingProbe = ifSet<core.Probe>(
  anyProbe,
  fields({ successThreshold: (path, count) => when(count !== 1, invalid(path, count, "must be 1")) }),
);

const checkProbes = fields<core.Container>({
  livenessProbe: killingProbe,
  readinessProbe: ifSet(
    anyProbe,
    fields({
      terminationGracePeriodSeconds: ifSet((path, seconds) => [
        invalid(path, seconds, "must not be set: a readiness probe stops no container"),
      ]),
    }),
  ),
  startupProbe: killingProbe,
});

type Handler = core.ProbeHandler & core.LifecycleHandler;

const ACTION_CHECKS: { [Name in Exclude<keyof Handler, "sleep">]-?: Check<Handler[Name]> } = {
  exec: fields<core.ExecAction>({ command: present }),
  httpGet: fields<core.HTTPGetAction>({
    port: checkPortNumberOrName,
    scheme: oneOf("HTTP", "HTTPS"),
    httpHeaders: (path, headers = []) =>
      headers
        .filter(({ name }) => !/^[-A-Za-z0-9]+$/.test(name))
        .map(({ name }) => invalid(path, name, "a header's name must use only letters, digits and '-'")),
  }),
  tcpSocket: fields<core.TCPSocketAction>({ port: checkPortNumberOrName }),
  grpc: fields<core.GRPCAction>({ port: checkPortNumber }),
};
const ACTIONS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"] as const;

function checkHandler(path: string, handler: Handler, gracePeriodSeconds = 0): FieldError[] {
  const [action, ...others] = ACTIONS.filter((name) => handler[name] !== undefined);
  if (action === undefined) return [required(path, "give it an action, such as exec or httpGet")];
  const at = `${path}.${action}`;
  return [
    ...(action === "sleep"
      ? checkRange(at, handler.sleep?.seconds, 0, gracePeriodSeconds)
      : (ACTION_CHECKS[action] as Check<unknown>)(at, handler[action])),
    ...others.map((other) => forbidden(`${path}.${other}`, `only one action may be set, and ${action} is set too`)),
  ];
}
