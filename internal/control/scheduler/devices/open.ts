import { DEVICE_CLASSES, RESOURCE_CLAIMS, RESOURCE_SLICES } from "../../../api/generated/resource-v1.ts";
import { type ClaimDeps, follow, type PluginMaker } from "../claim-deps.ts";
import { DEFAULT_CLAIM_ARGUMENTS } from "../settings.ts";
import { Ledger } from "./ledger.ts";
import { type DeviceDeps, dynamicResources } from "./plugin.ts";
import { poolIdOf } from "./pools.ts";
import { Selectors } from "./selectors.ts";

export async function openDevicePlugin(deps: ClaimDeps, signal: AbortSignal): Promise<PluginMaker<"DynamicResources">> {
  const { client, clock, informers } = deps;
  const [classes, slices] = [informers.of(DEVICE_CLASSES), informers.of(RESOURCE_SLICES)];
  const shared: DeviceDeps = {
    client,
    clock,
    ledger: new Ledger(deps, signal),
    classOf: (name) => classes.get(name),
    slices: {
      ofNode: slices.index(({ spec }) => [spec.nodeName ?? ""]),
      ofPool: slices.index((slice) => [poolIdOf(slice)]),
    },
    selectors: new Selectors(),
  };
  await follow(deps, [RESOURCE_CLAIMS, RESOURCE_SLICES, DEVICE_CLASSES], signal);
  return (args) => ({
    DynamicResources: dynamicResources(args.DynamicResources ?? DEFAULT_CLAIM_ARGUMENTS.DynamicResources, shared),
  });
}
