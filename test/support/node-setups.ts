import { basename } from "node:path";
import { describe, test } from "vitest";
import { openNetwork } from "../../internal/sandbox/network.ts";
import { fullRun } from "./full-run.ts";
import { startJoinedNode, startProaAgentOnUpstream, startUpstreamKubeletOnProa } from "./mixed-clusters.ts";
import { kubeletArguments, startProa } from "./proa.ts";
import { openVirtualMachine } from "./vm/virtual-machine.ts";

const startAllProa = (host, { kubelet = {}, flags = [], env } = {}) =>
  startProa(host, { flags: [...kubeletArguments(kubelet), ...flags], env });

const onTestHost =
  (path = []) =>
  async (stack) =>
    await stack.use(await openNetwork()).addHost({ path });

const ALL_PROA = {
  name: "all proa",
  hasProaKubelet: true,
  hasProaServer: true,
  openHost: onTestHost(),
  start: startAllProa,
};
const CONTAINERDS = (process.env.PROA_TEST_CONTAINERDS ?? "").split(":").filter(Boolean);

/**
 * The clusters of one node that the node's tests run on. `start(host, { kubelet })` takes the kubelet's settings by
 * upstream's flags, and gives a `Cluster`. `flags` and `env` go to proa, where it runs the kubelet.
 */
export const SETUPS = [
  ALL_PROA,
  { ...ALL_PROA, name: "upstream's kubelet on proa", hasProaKubelet: false, start: startUpstreamKubeletOnProa },
  { ...ALL_PROA, name: "on a node that has joined", isJoined: true, start: startJoinedNode },
  { ...ALL_PROA, name: "proa's agent on upstream", hasProaServer: false, start: startProaAgentOnUpstream },
  ...CONTAINERDS.map((folder) => ({
    ...ALL_PROA,
    name: `on ${basename(folder)}`,
    hasOtherContainerd: true,
    openHost: onTestHost([folder]),
  })),
  {
    ...ALL_PROA,
    name: "in the virtual machine",
    isVirtual: true,
    openHost: async (stack) => stack.use(await openVirtualMachine()),
  },
];

/** For the basic case of what the conformance suite shows on all proa, so that the other set-ups have one too. */
export const testOnOthers = (setup) => test.runIf(setup !== ALL_PROA);

/** Declares a suite for each set-up. CI runs the first, and a full run all. `setup.openHost` takes an AsyncDisposableStack. */
export function describeNodeSetups(suite, setups = SETUPS) {
  for (const setup of fullRun ? setups : [ALL_PROA]) describe(setup.name, () => suite(setup));
}
