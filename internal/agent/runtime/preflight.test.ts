import { expect, test } from "vitest";
import { checkRuntimeHost, findRuntimePrograms } from "./preflight.ts";

const hostWith =
  (...paths) =>
  (name) =>
    paths.find((path) => (name.includes("/") ? path === name : path.endsWith(`/${name}`)));

test("one error names all that is missing, and the packages that have it", () => {
  expect(() => findRuntimePrograms(hostWith("/sbin/runc", "/opt/cni/bin/bridge", "/usr/lib/cni/loopback"))).toThrow(
    /lacks containerd, containerd-shim-runc-v2, ctr, the CNI plugins host-local, portmap .*\n.*"apt-get install containerd containernetworking-plugins"/,
  );
});

test("the shim and ctr are those of the containerd that will run", () => {
  const parts = (folder) => [`${folder}/containerd-shim-runc-v2`, `${folder}/ctr`];
  const plugins = ["bridge", "host-local", "loopback", "portmap"].map((name) => `/usr/libexec/cni/${name}`);
  const find = hostWith(...parts("/old"), "/new/containerd", ...parts("/new"), "/sbin/runc", ...plugins);
  expect(findRuntimePrograms(find)).toMatchObject({ shim: "/new/containerd-shim-runc-v2", ctr: "/new/ctr" });
});

test.each(["/a,b", "/a:b", "/a\\b"])("overlayfs cannot use the data directory %s", (dataDirectory) => {
  expect(() => checkRuntimeHost({ dataDirectory })).toThrow("choose a --data-dir without these characters");
});

test("an endpoint must be a Unix socket", () => {
  const options = { dataDirectory: "/data", containerRuntimeEndpoint: "tcp://127.0.0.1:1" };
  expect(() => checkRuntimeHost(options)).toThrow("is not a Unix socket");
});
