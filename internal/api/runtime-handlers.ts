/** The runtimes that a node looks for on its host, by handler, under k3s's names. Each gets a RuntimeClass of that name. */
export const KNOWN_RUNTIMES: Readonly<Record<string, { program: string; type: string }>> = {
  crun: likeRunc("crun"),
  nvidia: likeRunc("nvidia-container-runtime"),
  "nvidia-cdi": likeRunc("nvidia-container-runtime.cdi"),
  "nvidia-experimental": likeRunc("nvidia-container-runtime-experimental"),
  lunatic: shim("lunatic", "v1"),
  slight: shim("slight", "v1"),
  spin: shim("spin", "v2"),
  wasmedge: shim("wasmedge", "v1"),
  wasmer: shim("wasmer", "v1"),
  wasmtime: shim("wasmtime", "v1"),
  wws: shim("wws", "v1"),
};

function likeRunc(program: string) {
  return { program, type: "io.containerd.runc.v2" };
}

function shim(name: string, version: string) {
  return { program: `containerd-shim-${name}-${version}`, type: `io.containerd.${name}.${version}` };
}
