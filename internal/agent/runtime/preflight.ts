import { dirname, isAbsolute, resolve } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { findProgram } from "../../process/run.ts";
import { socketPathOf } from "./cri.ts";
import { CNI_PLUGIN_DIRECTORIES } from "./paths.ts";

export interface RuntimePrograms {
  containerd: string;
  shim: string;
  ctr: string;
  runc: string;
}

const CNI_PLUGINS = ["bridge", "host-local", "loopback", "portmap"];

/**
 * Throws one error that names all that this host lacks to run containers. It changes nothing and takes a millisecond.
 * Returns the programs, unless the runtime is another's.
 */
export function checkRuntimeHost(options: {
  dataDirectory: string;
  containerRuntimeEndpoint?: string;
}): RuntimePrograms | undefined {
  const { dataDirectory, containerRuntimeEndpoint: endpoint } = options;
  // These separate and escape the paths in the options of an overlay mount.
  if (endpoint === undefined && /[,:\\]/.test(resolve(dataDirectory))) {
    throw new OperatorError(`containers cannot be kept in ${resolve(dataDirectory)}: the path has "," or ":" or "\\"`, {
      fix: "choose a --data-dir without these characters",
    });
  }
  if (endpoint !== undefined && !isAbsolute(socketPathOf(endpoint))) {
    throw new OperatorError(`--container-runtime-endpoint ${JSON.stringify(endpoint)} is not a Unix socket`, {
      fix: "give its whole path, such as unix:///run/containerd/containerd.sock",
    });
  }
  if (process.geteuid?.() !== 0) {
    throw new OperatorError("cannot run containers: proa is not running as root", {
      fix: 'run it with sudo, or run the control plane alone with "proa server --disable-agent"',
    });
  }
  return endpoint === undefined ? findRuntimePrograms(findProgram) : undefined;
}

export function findRuntimePrograms(find: (name: string) => string | undefined): RuntimePrograms {
  const missing: { what: string; from: string }[] = [];
  const need = (name: string, from: string, folder?: string): string => {
    const path = (folder && find(`${folder}/${name}`)) || find(name);
    if (path === undefined) missing.push({ what: name, from });
    return path ?? "";
  };
  const containerd = need("containerd", "containerd");
  // Where two releases are installed, the parts of one must not be mixed with the other's.
  const beside = containerd && dirname(containerd);
  const shim = need("containerd-shim-runc-v2", "containerd", beside);
  const programs = { containerd, shim, ctr: need("ctr", "containerd", beside), runc: need("runc", "runc") };

  const plugins = CNI_PLUGINS.filter((name) => !CNI_PLUGIN_DIRECTORIES.some((folder) => find(`${folder}/${name}`)));
  if (plugins.length > 0) {
    const what = `the CNI plugins ${plugins.join(", ")} (looked in ${CNI_PLUGIN_DIRECTORIES.join(", ")})`;
    missing.push({ what, from: "containernetworking-plugins" });
  }
  if (missing.length === 0) return programs;
  const packages = [...new Set(missing.map(({ from }) => from))].join(" ");
  throw new OperatorError(`cannot run containers: this host lacks ${missing.map(({ what }) => what).join(", ")}`, {
    fix: `install what is missing (on Debian: "apt-get install ${packages}"), or run the control plane alone with "proa server --disable-agent"`,
  });
}
