import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../internal/api/json.ts";
import { CORPUS, hasCorpus, NO_CORPUS } from "../support/corpus.ts";
import { fullRun } from "../support/full-run.ts";
import { openNetwork, startProa } from "../support/index.ts";
import { toolPath } from "../support/tools.ts";
import { until } from "./custom/setup.ts";
import type { Api } from "./support/api.ts";
import { usePair } from "./support/pair.ts";

// Between them: webhooks, conversion, rules, an APIService, and a definition too large for client-side apply.
const SAMPLE = ["keda-crds", "metallb.yaml", "metrics-server"];
const MODES = { "client-side": [], "server-side": ["--server-side"] };

const manifests = hasCorpus ? readdirSync(CORPUS).filter((name) => fullRun || SAMPLE.includes(name)) : [];

test("there is a corpus to install", ({ skip }) => {
  skip(!hasCorpus, NO_CORPUS);
  expect(manifests).not.toHaveLength(0);
});

describe.runIf(hasCorpus)("as upstream,", () => {
  const pair = usePair({}, { fromSource: false });
  const cases = manifests.flatMap((name) => Object.keys(MODES).map((mode) => [name, mode]));

  test.for(cases)("%s applies %s, applies again with no change, and is deleted", ([name, mode]) =>
    pair.agree(async (api) => {
      const kubectl = kubectlOn(api.server.cluster, name, api.namespace);
      api.note("apply", await kubectl("apply", ...MODES[mode]));
      const stored = await settled(kubectl);
      for (const object of stored) api.note(nameOf(object), object);
      api.note("apply again", await kubectl("apply", ...MODES[mode]));
      // Where a manifest sets no field, both servers give its defaults a manager on the second apply.
      const isManaged = (_, index) => stored[index].metadata.managedFields !== undefined;
      const versions = (objects) =>
        objects.filter(isManaged).map((it) => `${nameOf(it)} ${it.metadata.resourceVersion}`);
      expect(versions(await read(kubectl))).toEqual(versions(stored));
      api.note("delete", await kubectl("delete", "--wait=false", "--ignore-not-found"));
      await releaseNamespaces(api, stored);
      await until(async () => {
        const left = await read(kubectl);
        if (api.server.name === "upstream") await touchDefinitions(api, left);
        expect(left.map(nameOf)).toEqual([]);
      });
    }),
  );
});

test.runIf(hasCorpus && fullRun)(
  "with proa's controllers, each is deleted without a trace",
  { timeout: 900_000 },
  async () => {
    await using network = await openNetwork();
    const proa = await startProa(await network.addHost(), { flags: ["--disable-agent"] });
    for (const name of manifests) {
      const kubectl = kubectlOn(proa, name, name);
      await kubectl("apply", "--server-side", "--force-conflicts");
      expect(await read(kubectl), name).not.toEqual([]);
      await kubectl("delete", "--ignore-not-found", "--timeout=60s");
      expect((await read(kubectl)).map(nameOf), name).toEqual([]);
    }
    await until(async () => expect(await proa.kubectl(["get", "pods,replicasets", "-A", "-o", "name"])).toBe(""));
  },
);

/** Gives the exit code, what was printed, and the refusals without their wording. */
function kubectlOn({ host, kubeconfigPath }, manifest: string, cacheName: string) {
  return async (...args: string[]) => {
    const all = [
      ...args,
      "-f",
      join(CORPUS, manifest),
      `--kubeconfig=${kubeconfigPath}`,
      `--cache-dir=/var/lib/${cacheName}`,
    ];
    const { exitCode, stdout, stderr } = await host.run(toolPath("kubectl"), all, { allowFailure: true });
    return {
      exitCode,
      stdout,
      refusals: stderr.match(/\S+ "[^"]+" is invalid:[\s*]+\S+: \w+ \w+|no matches for kind "\w+"/g),
    };
  };
}

async function read(kubectl) {
  const { stdout } = await kubectl("get", "--ignore-not-found", "--show-managed-fields", "-o", "json");
  const printed = parseJson(stdout || '{"items":[]}');
  return printed.items ?? [printed];
}

/** The objects, once the API server's own controllers have had their say. They add conditions in any order. */
async function settled(kubectl) {
  const objects = await until(async () => {
    const all = await read(kubectl);
    expect(all.filter((object) => !isSettled(object)).map(nameOf)).toEqual([]);
    return all;
  });
  for (const { status } of objects) status?.conditions?.sort((a, b) => a.type.localeCompare(b.type));
  return objects;
}

function isSettled({ kind, spec, status }): boolean {
  const reasons = (status?.conditions ?? []).map(({ reason }) => reason).join();
  // No controller makes EndpointSlices here.
  if (kind === "APIService") return reasons === "EndpointsNotFound";
  if (kind !== "CustomResourceDefinition") return true;
  return reasons.includes("InitialNamesAccepted") && reasons.includes("Annotation") === spec.group.endsWith(".k8s.io");
}

/** Does what the namespace controller would, since neither server has one. */
async function releaseNamespaces({ quiet }: Api, objects) {
  for (const { metadata } of objects.filter(({ kind }) => kind === "Namespace")) {
    const path = `/api/v1/namespaces/${metadata.name}`;
    await quiet.put(`${path}/finalize`, { ...(await quiet.get(path)).json, spec: {} });
  }
}

/** Now and then upstream's finalizer leaves a deleted definition alone until something changes it. */
async function touchDefinitions({ quiet }: Api, objects) {
  const isOverdue = ({ metadata }) => Date.now() - Date.parse(metadata.deletionTimestamp) > 15_000;
  for (const { metadata } of objects.filter((it) => it.kind === "CustomResourceDefinition" && isOverdue(it))) {
    const touch = { metadata: { annotations: { touched: metadata.resourceVersion } } };
    await quiet.patch(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`, "merge", touch);
  }
}

function nameOf({ kind, metadata }): string {
  return `${kind} ${metadata.namespace ?? ""}/${metadata.name}`;
}
