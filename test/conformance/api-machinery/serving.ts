import { afterAll } from "vitest";
import { SECRETS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { generateKey } from "../../../internal/pki/credential.ts";
import { issueLeaf } from "../../../internal/pki/leaf.ts";
import { signAuthority } from "../../../internal/pki/sign.ts";
import { programContainer } from "../support/containers.ts";
import { Trial } from "../support/trial.ts";

const NAME = "server";
const SERVICE_PORT = 7443;
const POD_PORT = 8443;

/** Runs a program that serves TLS behind a Service. It gets its port as an argument, and its certificate in `/tls`. */
export async function serveInPod(t, program) {
  const key = generateKey();
  const certificate = await signAuthority({ commonName: "conformance", key });
  const profile = { usage: "server", commonName: NAME, names: [`${NAME}.${t.namespace}.svc`] };
  const leaf = await issueLeaf({ key, certificate }, profile, Date.now() + 86_400_000);
  await t.create(SECRETS, NAME, { stringData: { "tls.crt": leaf.certificate, "tls.key": leaf.key } });
  const labels = { app: NAME };
  await t.create(SERVICES, NAME, { spec: { selector: labels, ports: [{ port: SERVICE_PORT, targetPort: POD_PORT }] } });
  const main = programContainer("main", program, [String(POD_PORT)], {
    volumeMounts: [{ name: "tls", mountPath: "/tls" }],
    readinessProbe: { tcpSocket: { port: POD_PORT }, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 30 },
  });
  await t.startPod(NAME, { containers: [main], volumes: [{ name: "tls", secret: { secretName: NAME } }] }, { labels });
  return { caBundle: btoa(certificate), service: { namespace: t.namespace, name: NAME, port: SERVICE_PORT } };
}

/** One webhook pod for a file's tests, started on first use. Returns a function that gives a path's `clientConfig`. */
export function sharedWebhook(program) {
  const stack = new AsyncDisposableStack();
  afterAll(() => stack.disposeAsync());
  let serving: ReturnType<typeof serveInPod> | undefined;
  return async (path) => {
    serving ??= Trial.open().then((trial) => serveInPod(stack.use(trial), program));
    const { caBundle, service } = await serving;
    return { caBundle, service: { ...service, path } };
  };
}
