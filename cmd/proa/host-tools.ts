import { accessSync, constants, realpathSync } from "node:fs";
import { Command } from "commander";
import { CONTAINERD_SOCKET } from "../../internal/agent/runtime/paths.ts";
import { configuredValue } from "../../internal/config/config-files.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { defaultKubeconfig } from "../../internal/config/node-config.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { findProgram } from "../../internal/process/run.ts";

type Variables = Record<string, string>;

const NEEDS_NO_CLUSTER = /^(?:--kubeconfig(?:=.*)?|--help|-h|--client(?:=true)?|help|completion|kustomize)$/;

/** `proa kubectl`, `crictl` and `ctr`: the host's programs, pointed at this cluster unless their variables are set. */
export function hostToolCommands(): Command[] {
  return [
    toolCommand("kubectl", "kubectl", kubectlVariables),
    toolCommand("crictl", "cri-tools", async () => ({ CONTAINER_RUNTIME_ENDPOINT: `unix://${await runtimeSocket()}` })),
    toolCommand("ctr", "containerd", async () => ({
      CONTAINERD_ADDRESS: await runtimeSocket(),
      CONTAINERD_NAMESPACE: "k8s.io",
    })),
  ];
}

function toolCommand(name: string, from: string, variablesFor: (args: string[]) => Promise<Variables>): Command {
  const command = new Command(name).description(`run the host's ${name} on this cluster`).helpOption(false);
  // commander would drop a leading "--", and every word belongs to the program.
  command.parseOptions = (args) => ({ operands: args, unknown: [] });
  return command.argument("[argument...]").action(async (args: string[]) => {
    const path = findProgram(name);
    // With k3s, these names are links to k3s itself.
    if (path === undefined || realpathSync(path) === process.execPath) {
      throw new OperatorError(`${name} is not installed`, { fix: `install the package ${from}: proa has no copy` });
    }
    const own = Object.entries(await variablesFor(args)).filter(([variable]) => !process.env[variable]);
    process.execve?.(path, [name, ...args], { ...process.env, ...Object.fromEntries(own) });
  });
}

async function kubectlVariables(args: string[]): Promise<Variables> {
  if (process.env.KUBECONFIG) return {};
  const host = readHostFacts();
  const named = process.env.PROA_KUBECONFIG_OUTPUT || (await setting("write-kubeconfig"));
  const paths = named ? [named] : [...new Set([defaultKubeconfig(host), defaultKubeconfig({ ...host, isRoot: true })])];
  const path = paths.find(isReadable);
  if (path !== undefined) return { KUBECONFIG: path };
  // Left to itself, kubectl would act on whatever cluster ~/.kube/config names.
  if (args.length === 0 || args.some((arg) => NEEDS_NO_CLUSTER.test(arg))) return { KUBECONFIG: "/dev/null" };
  throw new OperatorError(`cannot read the kubeconfig ${paths.join(" or ")}`, {
    fix: "run this on a server, as root or in the group of --write-kubeconfig-group with mode 640; or set KUBECONFIG",
  });
}

async function runtimeSocket(): Promise<string> {
  return (await setting("container-runtime-endpoint"))?.replace(/^unix:\/\//, "") ?? CONTAINERD_SOCKET;
}

// The file may hold a token, and so be closed to a user who may read the kubeconfig.
async function setting(name: string): Promise<string | undefined> {
  return await configuredValue(name).catch(() => undefined);
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
