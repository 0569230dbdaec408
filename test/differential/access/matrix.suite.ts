import { expect, test } from "vitest";
import { NODES, SECRETS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLES, ROLE_BINDINGS } from "../../../internal/api/generated/rbac-v1.ts";
import { apiVersionOf } from "../../../internal/api/object.ts";
import { RESOURCE_FACTS } from "../../../internal/api/schema.ts";
import { systemClock } from "../../../internal/clock/clock.ts";
import { tlsOf } from "../../../internal/pki/credential.ts";
import { issueClientCertificate } from "../../../internal/pki/leaf.ts";
import { openRequest } from "../../support/raw-request.ts";
import { bearing } from "../../support/security-files.ts";
import { make, until, untilAllowed } from "./setup.ts";

const METHODS = {
  get: "GET",
  list: "GET",
  watch: "GET",
  create: "POST",
  update: "PUT",
  patch: "PATCH",
  delete: "DELETE",
  deletecollection: "DELETE",
};
const NAME = "matrix";

/** Each with its own kind of credential. No controller runs here, so the three roles are put together by hand. */
async function identitiesOf(api) {
  const tokenOf = async (name) => {
    await make(api, SERVICE_ACCOUNTS, name);
    return bearing((await api.quiet.post(api.path(SERVICE_ACCOUNTS, `${name}/token`), { spec: {} })).json.status.token);
  };
  const identities = { anonymous: { tls: {} }, account: await tokenOf("account") };
  const rules = [];
  for (const name of ["view", "edit", "admin"]) {
    rules.push(...(await api.quiet.get(api.path(CLUSTER_ROLES, `system:aggregate-to-${name}`))).json.rules);
    const role = `${api.namespace}-${name}`;
    await make(api, CLUSTER_ROLES, role, { rules });
    const subjects = [{ kind: "ServiceAccount", name }];
    await make(api, ROLE_BINDINGS, name, { roleRef: { kind: "ClusterRole", name: role }, subjects });
    const user = `system:serviceaccount:${api.namespace}:${name}`;
    await untilAllowed(api, { user }, { verb: "get", resource: "pods", namespace: api.namespace });
    identities[name] = await tokenOf(name);
  }
  const stringData = {
    "token-id": "matrix",
    "token-secret": "0123456789abcdef",
    "usage-bootstrap-authentication": "true",
  };
  const secret = { metadata: { name: "bootstrap-token-matrix" }, type: "bootstrap.kubernetes.io/token", stringData };
  await api.quiet.post(api.path(SECRETS).replace(api.namespace, "kube-system"), secret);
  identities.bootstrap = bearing("matrix.0123456789abcdef");
  await until(
    () => api.quiet.get("/api", identities.bootstrap),
    ({ status }) => status === 200,
  );
  const { host } = api.server.cluster;
  const ca = api.server.name === "proa" ? "/var/lib/proa/server/tls/client-ca" : "/etc/kubernetes/pki/ca";
  const authority = { certificate: await host.readFile(`${ca}.crt`), key: await host.readFile(`${ca}.key`) };
  const node = await issueClientCertificate({
    authority,
    user: `system:node:${NAME}`,
    groups: ["system:nodes"],
    clock: systemClock,
  });
  await make(api, NODES, NAME);
  return { ...identities, node: { tls: tlsOf(node) } };
}

function requestsIn(namespace) {
  return RESOURCE_FACTS.flatMap((facts) => {
    const scope = facts.namespaced ? `/namespaces/${namespace}` : "";
    const collection = `/${facts.group === "" ? "api" : "apis"}/${apiVersionOf(facts)}${scope}/${facts.plural}`;
    const onObject = ["get", "update", "patch", "delete"];
    return [
      ...Object.keys(METHODS).map((verb) => [verb, onObject.includes(verb) ? `${collection}/${NAME}` : collection]),
      ...facts.subresources.flatMap(({ name }) =>
        [...onObject, "create"].map((verb) => [verb, `${collection}/${NAME}/${name}`]),
      ),
    ];
  });
}

/** Nothing is changed or reached: a time-out that cannot be read, or a dry run that is none, ends what is allowed. */
async function verdictOf(api, identity, verb, path) {
  const query = verb === "watch" ? "watch&timeoutSeconds=x" : "dryRun=x&limit=x";
  const response = await openRequest(api.server, METHODS[verb], `${path}?${query}`, identity);
  const text = (await response.toArray()).join("");
  if (response.statusCode === 500) return "failed";
  return response.statusCode === 401
    ? "unknown"
    : response.statusCode === 403 && / cannot \w+ resource /.test(text)
      ? "no"
      : "yes";
}

export function matrixSuite(pair) {
  test("each identity may use the same verbs on every resource and subresource", async () => {
    const steps = await pair.agree(async (api) => {
      const requests = requestsIn(api.namespace);
      const rows = await Promise.all(
        Object.entries(await identitiesOf(api)).map(async ([who, identity]) => {
          const verdicts = [];
          for (const [verb, path] of requests)
            verdicts.push([`${who} ${verb} ${path}`, await verdictOf(api, identity, verb, path)]);
          return verdicts;
        }),
      );
      for (const [label, verdict] of rows.flat()) api.note(label, verdict);
      await api.quiet.delete(api.path(NODES, NAME));
    });
    const allowed = (who) =>
      steps.filter(({ request, outcome }) => request.label.startsWith(`${who} `) && outcome.body === "yes").length;
    expect(steps.filter(({ outcome }) => outcome.body === "unknown")).toEqual([]);
    expect(allowed("anonymous")).toBe(0);
    const rising = ["account", "view", "edit", "admin"].map(allowed);
    expect(rising).toEqual([...new Set(rising)].sort((a, b) => a - b));
    expect(allowed("node")).toBeGreaterThan(allowed("bootstrap"));
  });
}
