import { expect, test } from "vitest";
import { resolveElection } from "./component-arguments.ts";
import { resolveServerConfig } from "./server-config.ts";

const HOST = { isRoot: false, home: "/", hostname: "test", links: [{ name: "eth0", addresses: ["192.0.2.11/24"] }] };
const DETACHED = { "disable-apiserver": ["true"], kubeconfig: ["/k"] };

test.each([
  ["kube-scheduler-arg", "scheduler"],
  ["kube-controller-manager-arg", "controllers"],
])("--%s sets the port and the election", (flag, part) => {
  const given = [
    "secure-port=1",
    "--secure-port=0",
    "bind-address=::",
    "leader-elect-lease-duration=1m",
    "profiling=false",
  ];
  const { component } = resolveServerConfig({ [flag]: given }, HOST)[part];
  expect(component).toEqual({ port: 0, address: "::", election: { leaseMs: 60_000 } });
});

test("a flag holds over the file, and the file over upstream's defaults", () => {
  expect(
    resolveElection("kube-scheduler", [
      { isOn: undefined, retryMs: 1000 },
      { isOn: false, retryMs: 5 },
    ]),
  ).toEqual({
    isOn: false,
    leaseNamespace: "kube-system",
    leaseName: "kube-scheduler",
    leaseMs: 15_000,
    renewDeadlineMs: 10_000,
    retryMs: 1000,
  });
});

test.each([{ leaseMs: 10_000 }, { retryMs: 9000 }])("%j leaves no margin, and is refused", (given) => {
  expect(() => resolveElection("kube-scheduler", [given])).toThrow("kube-scheduler cannot elect a leader with");
});

test("--disable-apiserver leaves the agent out too", () => {
  expect(resolveServerConfig(DETACHED, HOST)).toMatchObject({ remoteKubeconfig: "/k", disabled: { agent: true } });
});

test.each([
  [{ "kube-scheduler-arg": ["policy-config-file=x"] }, "--kube-scheduler-arg policy-config-file is not supported"],
  [{ "kube-scheduler-arg": ["config"] }, "--kube-scheduler-arg config has no value"],
  [{ "kube-scheduler-arg": ["secure-port=70000"] }, '--kube-scheduler-arg secure-port cannot be "70000"'],
  [{ "kube-scheduler-arg": ["leader-elect-resource-lock=endpoints"] }, "give leases"],
  [{ "kube-controller-manager-arg": ["profiling=true"] }, "proa has no profiler"],
  [{ "kube-controller-manager-arg": ["service-account-private-key-file=/k"] }, "needs --disable-apiserver"],
  [{ kubeconfig: ["/k"] }, "--kubeconfig needs --disable-apiserver"],
  [{ "disable-apiserver": ["true"] }, "name one with --kubeconfig FILE"],
  [{ ...DETACHED, "disable-agent": ["false"] }, "--disable-apiserver cannot run an agent"],
  [{ ...DETACHED, "tls-san": ["a"] }, "--disable-apiserver has no use for --tls-san"],
  [{ ...DETACHED, "disable-scheduler": ["true"], "disable-controller-manager": ["true"] }, "leaves nothing to run"],
])("%j is refused", (flags, problem) => {
  expect(() => resolveServerConfig(flags, HOST)).toThrow(problem);
});
