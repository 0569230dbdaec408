import { join } from "node:path";
import { generateKey } from "../../../internal/pki/credential.ts";
import { issueLeaf } from "../../../internal/pki/leaf.ts";
import { signAuthority } from "../../../internal/pki/sign.ts";
import { checkout } from "../../support/index.ts";
import { accountWith, addManifest, deployment, hostProgramPod, kubectlIn } from "../../support/manifests.ts";
import { eventually } from "../../support/pods.ts";

const NAME = "greeter";
const metadata = { namespace: NAME, name: NAME };
const text = { type: "string" };

const DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "greetings.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "greetings", kind: "Greeting" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: {
            type: "object",
            properties: {
              spec: { type: "object", required: ["to"], properties: { to: text, word: text } },
              status: { type: "object", properties: { by: text, observedGeneration: { type: "integer" } } },
            },
          },
        },
      },
    ],
  },
};

const greeting = (name, to) => ({
  apiVersion: "example.com/v1",
  kind: "Greeting",
  metadata: { namespace: NAME, name },
  spec: { to },
});

async function renderOperator() {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName: `${NAME}-ca`, key }) };
  const profile = { usage: "server", commonName: NAME, names: [`${NAME}.${NAME}.svc`] };
  const leaf = await issueLeaf(authority, profile, Date.now() + 86_400_000);
  const webhook = (kind, path) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: NAME },
    webhooks: [
      {
        name: "greetings.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
        clientConfig: { caBundle: btoa(authority.certificate), service: { ...metadata, path } },
        rules: [{ apiGroups: ["example.com"], apiVersions: ["v1"], resources: ["greetings"], operations: ["CREATE"] }],
      },
    ],
  });
  const pod = hostProgramPod({
    command: [process.execPath, join(import.meta.dirname, "operator-program.ts")],
    paths: [import.meta.dirname, join(checkout, "node_modules"), join(checkout, "package.json")],
    volumes: { "/tls": { secret: { secretName: NAME } } },
    container: { readinessProbe: { tcpSocket: { port: 8443 }, periodSeconds: 1, timeoutSeconds: 30 } },
  });
  return [
    ...accountWith(NAME, [
      {
        apiGroups: ["example.com"],
        resources: ["greetings", "greetings/status"],
        verbs: ["get", "list", "watch", "patch"],
      },
      { apiGroups: [""], resources: ["configmaps"], verbs: ["create", "patch"] },
      { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update"] },
    ]),
    DEFINITION,
    { apiVersion: "v1", kind: "Secret", metadata, stringData: { "tls.crt": leaf.certificate, "tls.key": leaf.key } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: NAME, name: "register" } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: { app: NAME }, ports: [{ port: 443, targetPort: 8443 }] },
    },
    deployment(NAME, NAME, 2, { ...pod, serviceAccountName: NAME }),
    webhook("MutatingWebhookConfiguration", "/mutate"),
    webhook("ValidatingWebhookConfiguration", "/validate"),
  ];
}

export async function operatorStory(proa, expect) {
  const kubectl = kubectlIn(proa, NAME);
  const api = await proa.connect();
  const read = async (path) => JSON.parse((await api.request("GET", path)).body);
  const readGreeting = () => read(`/apis/example.com/v1/namespaces/${NAME}/greetings/first`);
  const readMap = (name) => read(`/api/v1/namespaces/${NAME}/configmaps/${name}`);
  const readLeader = () => kubectl(`get lease ${NAME} -o jsonpath={.spec.holderIdentity}`);

  // The Greeting is refused until the webhook's pods run, and the folder tries again until then.
  await addManifest(proa, NAME, [greeting("first", "world"), ...(await renderOperator())]);
  await eventually(async () => expect((await readGreeting()).status?.observedGeneration).toBe(1));
  const leader = await readLeader();
  expect(await readGreeting()).toMatchObject({
    metadata: { finalizers: ["example.com/unregister"] },
    spec: { word: "Hello" },
    status: { by: leader },
  });
  expect((await readMap("first")).data).toEqual({ text: "Hello, world" });
  expect((await readMap("register")).data).toEqual({ first: "world" });
  await expect(kubectl("create -f -", { stdin: JSON.stringify(greeting("second", "nobody")) })).rejects.toThrow(
    'admission webhook "greetings.example.com" denied the request: greet somebody',
  );

  await kubectl(`delete pod ${leader}`);
  await kubectl('patch greeting first --type=merge --patch={"spec":{"to":"all"}}');
  await eventually(async () => expect((await readGreeting()).status.observedGeneration).toBe(2));
  expect((await readGreeting()).status.by).not.toBe(leader);
  expect((await readGreeting()).status.by).toBe(await readLeader());
  expect((await readMap("first")).data).toEqual({ text: "Hello, all" });

  await kubectl("delete greeting first");
  expect((await readMap("register")).data).toBeUndefined();
  await eventually(async () => expect((await readMap("first")).reason).toBe("NotFound"));
}
