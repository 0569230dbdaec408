import { setTimeout } from "node:timers/promises";
import type { Cluster } from "../../test/support/cluster.ts";
import { hasCorpus, NO_CORPUS, readCorpusDefinitions } from "../../test/support/corpus.ts";
import { restart } from "./restart.ts";
import type { Scenario } from "./scenario.ts";
import { readUsage } from "./usage.ts";

const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** What the corpus's CustomResourceDefinitions cost a cluster that has no objects of their kinds. */
export const customKinds: Scenario = {
  name: "custom kinds",
  async run(prepare, host, { settleMs }) {
    if (!hasCorpus) {
      console.error(`skipped: ${NO_CORPUS}`);
      return [];
    }
    const definitions = readCorpusDefinitions();
    const served = definitions.flatMap(({ spec }) =>
      (spec.versions ?? []).filter((it) => it.served).map((it) => `apis/${spec.group}/${it.name}`),
    );
    const idleMiB = async (cluster: Cluster): Promise<number> => {
      await fetchOpenApi(cluster, served);
      await setTimeout(settleMs);
      await cluster.untilNodeReady();
      return readUsage(host).clusterMiB;
    };
    const first = await prepare();
    await first.start();
    await first.untilNodeReady();
    const empty = await restart(host, prepare);
    await install(empty.cluster, definitions);
    const installedMiB = await idleMiB(empty.cluster);
    const full = await restart(host, prepare);
    const count = `${definitions.length} CRDs`;
    return [
      { measure: "Restart to discovery, empty", unit: "s", value: empty.seconds },
      { measure: `Restart to discovery, with ${count}`, unit: "s", value: full.seconds },
      { measure: `Idle memory after installing ${count}`, unit: "MiB", value: installedMiB },
      { measure: `Idle memory after a restart with ${count}`, unit: "MiB", value: await idleMiB(full.cluster) },
    ];
  },
};

async function install(cluster: Cluster, definitions: object[]): Promise<void> {
  const api = await cluster.connect();
  for (const definition of definitions) {
    const { status, body } = await api.request("POST", DEFINITIONS, definition);
    if (status !== 201) throw new Error(`creating a definition gave ${status}: ${body}`);
  }
  await cluster.kubectl(["wait", "--for=condition=Established", "customresourcedefinitions", "--all"]);
}

/** Version 2, and each document of version 3, once these versions are among them. */
async function fetchOpenApi(cluster: Cluster, served: string[]): Promise<void> {
  const api = await cluster.connect();
  let published: string[] = [];
  await cluster.waitFor("OpenAPI to have the custom kinds", async () => {
    const { status, body } = await api.request("GET", "/openapi/v3");
    published = status === 200 ? Object.keys(JSON.parse(body).paths) : [];
    return served.every((name) => published.includes(name));
  });
  for (const path of ["/openapi/v2", ...published.map((name) => `/openapi/v3/${name}`)]) {
    const { status } = await api.request("GET", path);
    if (status !== 200) throw new Error(`${path} gave ${status}`);
  }
}
