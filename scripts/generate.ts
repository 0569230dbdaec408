// Rewrites every generated file from upstream's programs. It needs root, for a test host, and the tests' tools.
import { join } from "node:path";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { findProgram } from "../internal/process/run.ts";
import { openNetwork } from "../internal/sandbox/network.ts";
import { checkout, toolPath } from "../test/support/tools.ts";
import { startUpstream } from "../test/support/upstream.ts";
import { generateApi } from "./generate/api.ts";
import { generateBootstrap } from "./generate/bootstrap.ts";
import { generateFeatureGates } from "./generate/feature-gates.ts";
import { generateGrpc } from "./generate/grpc.ts";

try {
  await generateGrpc(
    { kubelet: toolPath("kubelet"), apiServer: toolPath("kube-apiserver"), containerd: containerdPath() },
    join(checkout, "internal/grpc/generated"),
  );
  await generateFromApiServer();
} catch (error) {
  if (!(error instanceof OperatorError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}

async function generateFromApiServer(): Promise<void> {
  await using network = await openNetwork();
  const upstream = await startUpstream(await network.addHost(), { parts: ["etcd", "apiserver"] });
  const api = await upstream.connect();
  const fetch = async <T>(path: string): Promise<T> => {
    // Some documents are published a moment after the server is ready.
    let body = "";
    await upstream.waitFor(path, async () => {
      const answer = await api.request("GET", path);
      body = answer.body;
      return answer.status === 200;
    });
    return JSON.parse(body);
  };
  const programs = { apiServer: toolPath("kube-apiserver"), kubectl: toolPath("kubectl") };
  await generateApi(programs, fetch, join(checkout, "internal/api/generated"));
  await generateFeatureGates((await api.request("GET", "/metrics")).body, join(checkout, "internal/api/generated"));
  await generateBootstrap(fetch, join(checkout, "internal/control/apiserver/bootstrap/generated"));
}

function containerdPath(): string {
  const path = findProgram("containerd");
  if (path !== undefined) return path;
  throw new OperatorError("containerd is not installed", { fix: 'run "sudo scripts/test.sh --install-only"' });
}
