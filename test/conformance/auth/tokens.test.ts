import { expect } from "vitest";
import { TOKEN_REVIEWS } from "../../../internal/api/generated/authentication-v1.ts";
import { CONFIG_MAPS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container, programContainer } from "../support/containers.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const TOKEN_MOUNT = { volumeMounts: [{ name: "token", mountPath: "/token" }] };

function tokenVolume(rest = {}) {
  return { name: "token", projected: { sources: [{ serviceAccountToken: { path: "jwt", ...rest } }] } };
}

/** Shows that the token is the account's, and returns what else is known of its user. */
async function expectTokenOf(t, account, token) {
  const { status } = await t.client.create(TOKEN_REVIEWS, { spec: { token } });
  expect(status.error).toBeUndefined();
  expect(status).toMatchObject({
    authenticated: true,
    user: {
      username: `system:serviceaccount:${t.namespace}:${account.metadata.name}`,
      uid: account.metadata.uid,
      groups: ["system:serviceaccounts", `system:serviceaccounts:${t.namespace}`, "system:authenticated"],
    },
  });
  return status.user.extra;
}

conforms("25a00f", "a token that is asked for passes a review as its account's", async (t) => {
  const account = await t.create(SERVICE_ACCOUNTS, "robot");
  const answer = await t.send("POST", t.path(SERVICE_ACCOUNTS, "robot", "token"), { body: { spec: {} } });
  expect(answer.status, answer.text).toBe(201);
  await t.eventually(() => expectTokenOf(t, account, answer.json().status.token));
});

conforms("9b0253 c4b452", "a pod has its token, authority and namespace, and a token that it projects", async (t) => {
  const account = await t.create(SERVICE_ACCOUNTS, "robot");
  const pod = await t.startPod("pod", {
    serviceAccountName: "robot",
    containers: [container("main", "", TOKEN_MOUNT)],
    volumes: [tokenVolume({ expirationSeconds: 3600 })],
  });
  const read = (path) => t.exec("pod", `cat ${path}`);
  expect(await read(`${ACCOUNT}/namespace`)).toBe(t.namespace);
  expect(await read(`${ACCOUNT}/ca.crt`)).toBe((await t.get(CONFIG_MAPS, "kube-root-ca.crt")).data["ca.crt"]);
  const node = (await t.nodes()).find(({ metadata }) => metadata.name === pod.spec.nodeName);
  for (const path of [`${ACCOUNT}/token`, "/token/jwt"]) {
    expect(await expectTokenOf(t, account, await read(path))).toEqual({
      "authentication.kubernetes.io/credential-id": [expect.stringMatching(/^JTI=./)],
      "authentication.kubernetes.io/pod-name": ["pod"],
      "authentication.kubernetes.io/pod-uid": [pod.metadata.uid],
      "authentication.kubernetes.io/node-name": [node.metadata.name],
      "authentication.kubernetes.io/node-uid": [node.metadata.uid],
    });
  }
});

conforms("458e5c", "a pod decides whether it gets a token, and where it is silent its account does", async (t) => {
  const accounts = { default: undefined, willing: true, unwilling: false };
  for (const name of ["willing", "unwilling"]) {
    await t.create(SERVICE_ACCOUNTS, name, { automountServiceAccountToken: accounts[name] });
  }
  for (const [serviceAccountName, byAccount] of Object.entries(accounts)) {
    for (const byPod of [undefined, true, false]) {
      const name = `${serviceAccountName}-${byPod}`;
      // Only the two in which pod and account disagree need run.
      const runs = byPod !== undefined && byAccount === !byPod;
      const { spec } = await t.createPod(name, {
        serviceAccountName,
        automountServiceAccountToken: byPod,
        containers: [container("main")],
        schedulingGates: runs ? undefined : [{ name: "proa.test/held" }],
      });
      const paths = (spec.containers[0].volumeMounts ?? []).map(({ mountPath }) => mountPath);
      expect(paths, name).toEqual((byPod ?? byAccount ?? true) ? [ACCOUNT] : []);
    }
  }
  for (const [name, files] of Object.entries({ "unwilling-true": "ca.crt namespace token", "willing-false": "" })) {
    await t.untilPod(name, { Ready: "True" });
    expect(await t.exec(name, `echo $(ls ${ACCOUNT})`)).toBe(`${files}\n`);
  }
});

conforms("79d82e", "a pod verifies its token with the keys that it discovers at the issuer", async (t) => {
  const { main } = await t.runPod("pod", {
    containers: [programContainer("main", new URL("issuer-program.ts", import.meta.url), [], TOKEN_MOUNT)],
    volumes: [tokenVolume({ audience: "relying-party" })],
  });
  const { header, claims, configuration, isSigned } = JSON.parse(main);
  expect(isSigned).toBe(true);
  expect(configuration).toMatchObject({
    issuer: claims.iss,
    response_types_supported: ["id_token"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: expect.arrayContaining([header.alg]),
  });
  expect(claims).toMatchObject({ aud: ["relying-party"], sub: `system:serviceaccount:${t.namespace}:default` });
  expect(claims.exp - claims.nbf).toBe(3600);
});
