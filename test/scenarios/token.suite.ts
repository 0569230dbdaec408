import { expect, test } from "vitest";
import { TOKEN_REVIEWS } from "../../internal/api/generated/authentication-v1.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";

const NAME = "kubernetes.io/service-account.name";
const UID = "kubernetes.io/service-account.uid";
const decoded = (text) => Buffer.from(text, "base64").toString();

export function tokenSecretOf(account, annotations = {}) {
  return {
    type: "kubernetes.io/service-account-token",
    metadata: { annotations: { [NAME]: account, ...annotations } },
  };
}

export function tokenScenarios(open) {
  test("get a token that the API server accepts, and go with their account", async () => {
    const s = await open();
    const account = await s.create(SERVICE_ACCOUNTS, "robot");
    await s.create(SECRETS, "token", tokenSecretOf("robot"));
    const { data } = await s.until(SECRETS, "token", { metadata: { annotations: { [UID]: account.metadata.uid } } });
    expect(decoded(data.namespace)).toBe(s.namespace);
    expect(decoded(data["ca.crt"])).toContain("BEGIN CERTIFICATE");
    await expect
      .poll(async () => (await s.client.create(TOKEN_REVIEWS, { spec: { token: decoded(data.token) } })).status.user)
      .toMatchObject({ username: `system:serviceaccount:${s.namespace}:robot`, uid: account.metadata.uid });
    await s.delete(SERVICE_ACCOUNTS, "robot");
    await s.untilGone(SECRETS, "token");
  });

  test("are deleted if their account does not exist, or is another of its name", async () => {
    const s = await open();
    await s.create(SECRETS, "nobody", tokenSecretOf("absent"));
    await s.create(SECRETS, "earlier", tokenSecretOf("default", { [UID]: "another" }));
    await s.untilCount(SECRETS, 0);
  });

  test("leave their account's list when they are deleted", async () => {
    const s = await open();
    await s.create(SERVICE_ACCOUNTS, "robot", { secrets: [{ name: "token" }, { name: "other" }] });
    await s.create(SECRETS, "token", tokenSecretOf("robot"));
    await s.until(SECRETS, "token", { data: { token: expect.any(String) } });
    await s.delete(SECRETS, "token");
    await s.until(SERVICE_ACCOUNTS, "robot", { secrets: [{ name: "other" }] });
  });
}
