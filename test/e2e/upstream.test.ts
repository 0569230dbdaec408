import { expect, test } from "vitest";
import { run } from "../../internal/process/run.ts";
import { BUSYBOX_IMAGE, fullRun, openNetwork, startUpstream, toolPath } from "../support/index.ts";

test.runIf(fullRun)("upstream, which other tests compare proa with, runs a pod on a test host", async () => {
  await using network = await openNetwork();
  const upstream = await startUpstream(await network.addHost(), {
    flags: { apiserver: { "runtime-config": "batch/v1=false" } },
  });
  await upstream.untilNodeReady();
  await upstream.kubectl(["wait", "--for=create", "serviceaccount/default", "--timeout=120s"]);
  await upstream.kubectl(["run", "hello", `--image=${BUSYBOX_IMAGE}`, "--", "sleep", "600"]);
  await upstream.kubectl(["wait", "--for=condition=Ready", "pod/hello", "--timeout=120s"]);
  expect(await upstream.kubectl(["exec", "hello", "--", "hostname"])).toBe("hello\n");

  const api = await upstream.connect();
  expect((await api.request("GET", "/apis/batch/v1")).status).toBe(404);
  const outside = ["-c", 'cat | "$0" --kubeconfig=/dev/stdin get --raw /version', toolPath("kubectl")];
  expect((await run("sh", outside, { stdin: api.kubeconfig })).stdout).toContain("v1.34.3");
});
