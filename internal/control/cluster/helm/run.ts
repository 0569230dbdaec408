import { groupResourceOf } from "../../../api/object.ts";
import { Informer, type InformerDeps } from "../../../client/informer.ts";
import { sleep } from "../../../clock/clock.ts";
import { abortable, retry } from "../../../lifecycle/run.ts";
import type { Credential } from "../../../pki/credential.ts";
import { ensureDefinition } from "../definitions.ts";
import { HELM_CHARTS, HELM_KINDS } from "./kinds.ts";

export interface HelmDeps extends InformerDeps {
  dataDirectory: string;
  nodeName: string;
  /** How helm reaches the API server. `serverCa` is PEM. */
  api: { url: string; serverCa: string; clientCa: Credential };
}

const UNTIL_SERVED_MS = 50;
const MAX_LOOKS = 100;

/** Defines HelmChart and HelmChartConfig. The controller is loaded when the first HelmChart appears. */
export async function runHelm(deps: HelmDeps, signal: AbortSignal): Promise<void> {
  const { client, clock } = deps;
  for (const kind of HELM_KINDS) {
    await retry(() => ensureDefinition(client, kind, signal), { ...deps, signal, failure: "cannot define HelmChart" });
  }
  // An informer would log the wait as a failure.
  for (let looks = 0; looks < MAX_LOOKS; looks++) {
    const served = (await client.discover(signal)).map(groupResourceOf);
    if (HELM_KINDS.every(({ resource }) => served.includes(groupResourceOf(resource)))) break;
    await sleep(clock, UNTIL_SERVED_MS, signal);
  }
  const charts = new Informer(deps, HELM_CHARTS);
  const found = Promise.withResolvers<void>();
  const unsubscribe = charts.subscribe(() => found.resolve());
  void charts.run(signal);
  await abortable(found.promise, signal).finally(unsubscribe);
  const { runHelmController } = await import("./controller.ts");
  await runHelmController(deps, charts, signal);
}
