import * as admission from "../../../internal/api/generated/admissionregistration-v1.ts";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { make, until } from "../access/setup.ts";
import { Api } from "../support/api.ts";

/** Upstream runs expressions in a policy on ConfigMaps, and these give proa's CEL the same inputs. */

export const DATA = { one: "first", text: "a fairly long piece of text, to be read again and again" };
export const USER = { username: "admin", groups: ["system:masters"] };

let policies = 0;

/** A namespace of its own on upstream. */
export async function openNamespace(server): Promise<Api> {
  const api = new Api(server, `cel-${++policies}`);
  await api.post("/api/v1/namespaces", { metadata: { name: api.namespace } });
  return api;
}

export function configMap(api: Api, data: object) {
  const metadata = { name: "probe", namespace: api.namespace, finalizers: ["proa.test/a", "proa.test/b"] };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data: { ...DATA, ...data } };
}

export function inputsFor(object) {
  const kind = { group: "", version: "v1", kind: "ConfigMap" };
  const request = { ...object.metadata, kind, requestKind: kind, userInfo: USER, dryRun: true };
  return { object, oldObject: null, request };
}

/** Resolves with a function that sends a ConfigMap, and gives the policy's complaint if it has one. */
export async function enforce(api: Api, spec: object) {
  const name = api.namespace;
  const matchConstraints = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
    resourceRules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
  };
  const validations = [{ expression: "!has(object.data.ready)" }, ...spec.validations];
  await make(api, admission.VALIDATING_ADMISSION_POLICIES, name, { spec: { ...spec, matchConstraints, validations } });
  const bindingSpec = { policyName: name, validationActions: ["Deny"] };
  await make(api, admission.VALIDATING_ADMISSION_POLICY_BINDINGS, name, { spec: bindingSpec });
  const send = (data) => api.post(`${api.path(CONFIG_MAPS)}?dryRun=All`, configMap(api, data));
  await until(
    () => send({ ready: "" }),
    ({ status }) => status === 422,
  );
  return async (data): Promise<string | undefined> => (await send(data)).json.message?.split("denied request: ")[1];
}
