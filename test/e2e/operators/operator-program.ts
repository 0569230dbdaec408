// An operator for Greetings. Each gets a ConfigMap, and a line in a register that only its finalizer removes.
// Every replica answers the webhooks; the one that holds the Lease reconciles.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as k8s from "@kubernetes/client-node";

const namespace = "greeter";
const identity = process.env.HOSTNAME;
const GREETINGS = { group: "example.com", version: "v1", plural: "greetings", namespace };
const LEASE = { namespace, name: "greeter" };
const LEASE_SECONDS = 120;
const FINALIZER = "example.com/unregister";
const MERGE = k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.MergePatch);

const config = new k8s.KubeConfig();
config.loadFromCluster();
const core = config.makeApiClient(k8s.CoreV1Api);
const custom = config.makeApiClient(k8s.CustomObjectsApi);
const leases = config.makeApiClient(k8s.CoordinationV1Api);
const objects = k8s.KubernetesObjectApi.makeApiClient(config);

function review(path, { spec }) {
  if (path.startsWith("/validate")) {
    return spec.to === "nobody" ? { allowed: false, status: { message: "greet somebody" } } : { allowed: true };
  }
  const patch = spec.word === undefined ? [{ op: "add", path: "/spec/word", value: "Hello" }] : [];
  return { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
}

createServer({ cert: readFileSync("/tls/tls.crt"), key: readFileSync("/tls/tls.key") }, async (request, response) => {
  const { apiVersion, kind, request: asked } = await json(request);
  response.setHeader("content-type", "application/json");
  response.end(
    JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, ...review(request.url, asked.object) } }),
  );
}).listen(8443);

/** Takes, renews or, with no holder, gives up the Lease. The resource version lets only one of two rivals win. */
async function writeLease(holderIdentity) {
  const spec = { holderIdentity, leaseDurationSeconds: LEASE_SECONDS, renewTime: new k8s.V1MicroTime() };
  const lease = await leases.readNamespacedLease(LEASE).catch((error) => {
    if (error.code !== 404) throw error;
  });
  if (lease === undefined) {
    return await leases.createNamespacedLease({ namespace, body: { metadata: LEASE, spec } });
  }
  const { holderIdentity: holder, renewTime } = lease.spec;
  const isTaken = holder && holder !== identity && Date.now() - new Date(renewTime) < LEASE_SECONDS * 1000;
  if (!isTaken) return await leases.replaceNamespacedLease({ ...LEASE, body: { ...lease, spec } });
}

async function reconcile(name) {
  const greeting = await custom.getNamespacedCustomObject({ ...GREETINGS, name });
  const { apiVersion, kind, metadata, spec } = greeting;
  const register = (line) =>
    core.patchNamespacedConfigMap({ namespace, name: "register", body: { data: { [name]: line } } }, MERGE);
  const setFinalizers = (finalizers) =>
    custom.patchNamespacedCustomObject({ ...GREETINGS, name, body: { metadata: { finalizers } } }, MERGE);
  if (metadata.deletionTimestamp) {
    await register(null);
    return await setFinalizers([]);
  }
  await setFinalizers([FINALIZER]);
  await register(spec.to);
  const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid, controller: true }];
  const data = { text: `${spec.word}, ${spec.to}` };
  const child = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name, ownerReferences }, data };
  await objects.patch(child, undefined, undefined, "greeter", true, k8s.PatchStrategy.ServerSideApply);
  const status = { observedGeneration: metadata.generation, by: identity };
  await custom.patchNamespacedCustomObjectStatus({ ...GREETINGS, name, body: { status } }, MERGE);
}

const waiting = new Set();
const path = `/apis/example.com/v1/namespaces/${namespace}/greetings`;
const informer = k8s.makeInformer(config, path, () => custom.listNamespacedCustomObject(GREETINGS));
for (const change of ["add", "update"]) informer.on(change, ({ metadata }) => waiting.add(metadata.name));
informer.on("error", () => sleep(500).then(() => informer.start()));
await informer.start();

let isStopping = false;
process.on("SIGTERM", () => {
  isStopping = true;
});
while (!isStopping) {
  const isLeader = await writeLease(identity).catch((error) => console.log("no lease:", error.code));
  for (const name of isLeader ? [...waiting] : []) {
    waiting.delete(name);
    await reconcile(name).catch((error) => {
      if (error.code === 404) return;
      console.log("will retry:", error.message);
      waiting.add(name);
    });
  }
  await sleep(300);
}
await writeLease("");
process.exit(0);
