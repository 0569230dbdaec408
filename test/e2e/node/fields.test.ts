import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { unsupportedFields } from "../../../internal/agent/kubelet/spec/unsupported.ts";
import { structOf } from "../../../internal/api/schema.ts";
import { checkout } from "../../support/tools.ts";

// No kubelet reads these: the scheduler and the API server have done what they ask.
const NOT_THE_NODES = `
  Affinity.podAffinity Affinity.podAntiAffinity NodeAffinity.preferredDuringSchedulingIgnoredDuringExecution
  PodSpec.automountServiceAccountToken PodSpec.preemptionPolicy PodSpec.schedulerName PodSpec.schedulingGates
  PodSpec.serviceAccount PodSpec.topologySpreadConstraints ObjectFieldSelector.apiVersion
  EphemeralVolumeSource.volumeClaimTemplate PodResourceClaim.resourceClaimTemplateName`;

// Shared code reads these for the scheduler too, and is tested there.
const SHARED = `
  NodeAffinity.requiredDuringSchedulingIgnoredDuringExecution PodSpec.priority PodSpec.tolerations`;

// These bear only on Windows, or on SELinux's mount options, which proa never uses.
const WITHOUT_EFFECT = `
  PodSecurityContext.seLinuxChangePolicy
  WindowsSecurityContextOptions.gmsaCredentialSpec WindowsSecurityContextOptions.gmsaCredentialSpecName
  WindowsSecurityContextOptions.runAsUserName`;

// The kubelet hands these to the runtime whole.
const PASSED_ON = `SELinuxOptions.user SELinuxOptions.role SELinuxOptions.type SELinuxOptions.level`;

const REFUSED = {
  windows: "WindowsSecurityContextOptions.hostProcess",
  removedPlugins: `
    Volume.awsElasticBlockStore Volume.azureDisk Volume.azureFile Volume.cephfs Volume.cinder Volume.flocker
    Volume.gcePersistentDisk Volume.gitRepo Volume.glusterfs Volume.photonPersistentDisk Volume.portworxVolume
    Volume.quobyte Volume.rbd Volume.scaleIO Volume.storageos Volume.vsphereVolume`,
  replacedByCsi: "Volume.fc Volume.flexVolume Volume.iscsi",
  // An API server with the default feature gates drops them.
  gatedOff: `
    PodSpec.hostnameOverride Volume.image VolumeProjection.clusterTrustBundle VolumeProjection.podCertificate
    EnvVarSource.fileKeyRef Lifecycle.stopSignal Container.restartPolicyRules`,
};

const setOf = (...lists) => new Set(lists.join(" ").trim().split(/\s+/));
const sourceOf = (...patterns) =>
  globSync(patterns, { cwd: checkout }).map((path) => ({ path, text: readFileSync(join(checkout, path), "utf8") }));

/** Each field below a struct, with a spec that sets it. What is below a field of `ends` is left out. */
function* walk(struct, ends, wrap) {
  const name = struct.id
    .split(".")
    .at(-1)
    .replace(/^EphemeralContainer$/, "Container");
  for (const field of struct.properties.values()) {
    const id = `${name}.${field.name}`;
    const within = (value) => {
      const required = name === "Container" ? { name: "a", resources: {} } : {};
      return wrap({ ...required, [field.name]: field.shape === "list" ? [value] : value });
    };
    yield { id, name: field.name, spec: within(field.scalar ? "set" : {}) };
    if (!field.scalar && !ends.has(id)) yield* walk(structOf(field.facts.type), ends, within);
  }
}

const refused = setOf(...Object.values(REFUSED));
const excused = setOf(NOT_THE_NODES, SHARED, WITHOUT_EFFECT, PASSED_ON);
const fields = [...walk(structOf("core.v1.PodSpec"), refused.union(excused), (spec) => ({ containers: [], ...spec }))];

test("every other field of a pod's spec is read by the kubelet, and set by a test with real containers", () => {
  const readers = sourceOf("internal/agent/**/*.ts", "internal/api/{pod,pod-resources,node-selector}.ts");
  const kubelet = readers.filter(({ path }) => !/\.test\.ts$|unsupported\.ts$/.test(path));
  const tests = sourceOf(
    "test/e2e/node/{parts,claims,*.suite,user-namespaces.test,csi*,dra*}.ts",
    "test/e2e/{images,eviction}*.ts",
    "test/support/pods.ts",
  );
  const mentions = (files, name) => files.some(({ text }) => new RegExp(`\\b${name}\\b`).test(text));
  const open = fields.filter(({ id }) => !refused.has(id) && !excused.has(id) && !id.endsWith(".windowsOptions"));
  expect(open.length).toBeGreaterThan(500);
  const missing = (files) => [...new Set(open.filter(({ name }) => !mentions(files, name)).map(({ id }) => id))];
  expect({ unread: missing(kubelet), untested: missing(tests) }).toEqual({ unread: [], untested: [] });
});

test("a pod that needs a field which is not built is refused by that field's name", () => {
  const needing = fields.filter(({ id, spec }) => refused.has(id) && !spec.ephemeralContainers);
  const passed = needing.filter(({ name, spec }) => !unsupportedFields({ spec }).some((path) => path.endsWith(name)));
  expect(passed.map(({ spec }) => JSON.stringify(spec))).toEqual([]);
});

test("the lists name only fields that exist", () => {
  expect([...refused.union(excused).difference(new Set(fields.map(({ id }) => id)))]).toEqual([]);
});
