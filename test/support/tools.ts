import { join, resolve } from "node:path";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { findProgram } from "../../internal/process/run.ts";

export const checkout = resolve(import.meta.dirname, "../..");
export const toolsFolder = resolve(process.env.PROA_TEST_TOOLS || join(checkout, ".cache/tools"));

export const UPSTREAM_VERSION = "1.34.3";

export type Tool =
  | "kubectl"
  | "helm"
  | "etcd"
  | "etcdctl"
  | "initdb"
  | "postgres"
  | "weed"
  | "docker-registry"
  | "prometheus"
  | "coredns"
  | "traefik"
  | "kubeadm"
  | "kube-apiserver"
  | "kube-controller-manager"
  | "kube-scheduler"
  | "kubelet"
  | "kube-proxy";

/** The path of a program that scripts/test.sh fetched. Never one from PATH, whose version is anyone's guess. */
export function toolPath(tool: Tool): string {
  const path = findProgram(join(toolsFolder, tool));
  if (path !== undefined) return path;
  throw new OperatorError(`${tool} is not in ${toolsFolder}`, {
    fix: 'run "sudo scripts/test.sh --full --install-only", or set PROA_TEST_TOOLS to a folder that has it',
  });
}
