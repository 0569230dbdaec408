import { join } from "node:path";
import { vi } from "vitest";
import { isConditionTrue } from "../../internal/api/conditions.ts";
import { API_SERVICES } from "../../internal/api/generated/apiregistration-v1.ts";
import { SERVICES } from "../../internal/api/generated/core-v1.ts";
import { StatusError } from "../../internal/api/status.ts";
import type { Client } from "../../internal/client/client.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { answerKey } from "./metrics-answers.ts";
import { type ClientFor, intercepted } from "./scenario-controllers.ts";
import { checkout } from "./tools.ts";
import { SERVING } from "./upstream-parts.ts";

const GROUPS = ["metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io"];
const ANSWERS_PATH = "/run/metrics.json";
const PORT = 4443;

/** Makes the metrics APIs answer so from now on. The keys are those of `answerKey`. */
export type SetMetrics = (answers: Record<string, object>) => Promise<void>;

/** Answers the controllers' calls to the metrics APIs before they reach the API server. */
export function withMetrics(clientFor: ClientFor): { clientFor: ClientFor; setMetrics: SetMetrics } {
  const answers = {};
  const around = async (method, args, call) => {
    const [resource, ...rest] = args;
    if (!GROUPS.includes(resource?.group)) return await call(...args);
    const { namespace, name, subresource, parameters, labelSelector } = Object.assign({}, ...rest);
    const segments = ["/apis", resource.group, resource.version, "namespaces", namespace, resource.plural];
    const path = [...segments, ...(method === "get" ? [name, subresource] : [])].filter(Boolean).join("/");
    const answer = answers[answerKey(path, parameters ?? { labelSelector })];
    if (answer === undefined) throw new StatusError(404, "", "404 page not found");
    return answer;
  };
  return { clientFor: intercepted(clientFor, around), setMetrics: async (more) => void Object.assign(answers, more) };
}

/** Serves the metrics APIs on the host, behind its API server. */
export async function serveMetrics(host: Host, client: Client): Promise<SetMetrics> {
  const answers = {};
  const setMetrics = async (more) => {
    await host.writeFile(`${ANSWERS_PATH}.new`, JSON.stringify(Object.assign(answers, more)));
    await host.run("mv", [`${ANSWERS_PATH}.new`, ANSWERS_PATH]);
  };
  await setMetrics({});
  const program = join(checkout, "test/support/metrics-program.ts");
  await host.start(process.execPath, [program, ANSWERS_PATH, SERVING.cert, SERVING.key, String(PORT)]);
  const metadata = { namespace: "kube-system", name: "metrics" };
  await client.create(SERVICES, { metadata, spec: { type: "ExternalName", externalName: "localhost" } });
  const priorities = { groupPriorityMinimum: 100, versionPriority: 100 };
  for (const group of GROUPS) {
    const key = { name: `v1beta1.${group}` };
    const spec = { group, version: "v1beta1", service: { ...metadata, port: PORT }, insecureSkipTLSVerify: true };
    await client.create(API_SERVICES, { metadata: key, spec: { ...spec, ...priorities } });
    const isAvailable = async () =>
      isConditionTrue((await client.get(API_SERVICES, key)).status.conditions, "Available");
    await vi.waitUntil(isAvailable, { timeout: 120_000, interval: 200 });
  }
  return setMetrics;
}
