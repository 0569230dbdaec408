import { afterAll, beforeAll, expect, test } from "vitest";
import { SELF_SUBJECT_REVIEWS } from "../../internal/api/generated/authentication-v1.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { hasReason } from "../../internal/api/status.ts";
import { authenticatedUser, serviceAccountUser } from "../../internal/api/user.ts";
import { connectAll } from "../../internal/client/http/connect.ts";
import { readKubeconfig } from "../../internal/client/http/kubeconfig.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { openTestApiServer, type TestApiServer } from "../support/api-server.ts";

const clock = new FakeClock();
let api: TestApiServer, clientFor: ReturnType<typeof connectAll>;
beforeAll(async () => {
  api = await openTestApiServer();
  clientFor = connectAll(await readKubeconfig(api.kubeconfig), clock);
});
afterAll(() => api[Symbol.asyncDispose]());

const accountClient = (name, namespace = "kube-system") => clientFor(serviceAccountUser(namespace, name), "test");
const whoIs = async (client) => (await client.create(SELF_SUBJECT_REVIEWS, { metadata: {} })).status.userInfo;

test("a service account's client has that account's rights alone, and any other the kubeconfig's", async () => {
  const client = accountClient("replicaset-controller");
  expect((await whoIs(client)).username).toBe("system:serviceaccount:kube-system:replicaset-controller");
  await expect(client.list(SECRETS)).rejects.toMatchObject({ reason: "Forbidden" });
  expect((await whoIs(clientFor(authenticatedUser("anyone"), "test"))).username).toBe("system:admin");
});

test("a token is kept for some minutes, and then replaced", async () => {
  const client = accountClient("renewed");
  const tokenId = async () => (await whoIs(client)).extra["authentication.kubernetes.io/credential-id"];
  const first = await tokenId();
  expect(await tokenId()).toEqual(first);
  await clock.advance(9 * 60_000);
  expect(await tokenId()).not.toEqual(first);
});

test("an account that was deleted is made again, and no call fails", async () => {
  const client = accountClient("deleted");
  const { uid } = await whoIs(client);
  await api.client.delete(SERVICE_ACCOUNTS, { namespace: "kube-system", name: "deleted" });
  while ((await whoIs(client)).uid === uid);
  expect((await whoIs(client)).username).toBe("system:serviceaccount:kube-system:deleted");
});

test("a failure to get a token cannot be taken for the answer to the call", async () => {
  const error = await whoIs(accountClient("a", "absent")).catch((thrown) => thrown);
  expect(error.message).toContain("cannot get a token for the service account a");
  expect(hasReason(error, "NotFound")).toBe(false);
});
