import { X509Certificate } from "node:crypto";
import { expect } from "vitest";
import {
  LOCAL_SUBJECT_ACCESS_REVIEWS,
  SUBJECT_ACCESS_REVIEWS,
} from "../../../internal/api/generated/authorization-v1.ts";
import { CONFIG_MAPS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { ROLE_BINDINGS, ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { conforms } from "../support/conforms.ts";
import { expectEveryVerb } from "../support/verbs.ts";

conforms("36e873 bd0bb7", "ServiceAccounts take every verb, and a patch or an update turns automounting", (t) =>
  expectEveryVerb(t, SERVICE_ACCOUNTS, () => ({}), {
    async between(name) {
      const [off, on] = [false, true].map((automountServiceAccountToken) => ({ automountServiceAccountToken }));
      const key = t.keyOf(SERVICE_ACCOUNTS, name);
      expect(await t.client.patch(SERVICE_ACCOUNTS, key, { type: "strategic", body: off })).toMatchObject(off);
      const everywhere = await t.client.list(SERVICE_ACCOUNTS, { fieldSelector: `metadata.name=${name}` });
      expect(everywhere.items).toMatchObject([{ metadata: key, ...off }]);
      expect(await t.update(SERVICE_ACCOUNTS, name, (account) => Object.assign(account, on))).toMatchObject(on);
      expect(await t.get(SERVICE_ACCOUNTS, name)).toMatchObject(on);
    },
  }),
);

conforms("01b683", "a namespace gets the cluster's authority, and again if it is deleted or changed", async (t) => {
  const name = "kube-root-ca.crt";
  const { data, metadata } = await t.get(CONFIG_MAPS, name);
  expect(new X509Certificate(data["ca.crt"]).ca).toBe(true);
  await t.delete(CONFIG_MAPS, name);
  expect((await t.until(CONFIG_MAPS, name, { data })).metadata.uid).not.toBe(metadata.uid);
  await t.update(CONFIG_MAPS, name, (map) => Object.assign(map, { data: { "ca.crt": "" } }));
  await t.until(CONFIG_MAPS, name, { data });
});

conforms("f5c72e", "both kinds of access review foretell what an impersonated account may do", async (t) => {
  const { namespace } = t;
  const { uid } = (await t.create(SERVICE_ACCOUNTS, "robot")).metadata;
  const user = `system:serviceaccount:${namespace}:robot`;
  const groups = ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  const headers = { "impersonate-user": user, "impersonate-group": groups, "impersonate-uid": uid };
  const resourceAttributes = { verb: "list", version: "v1", resource: "configmaps", namespace };
  const spec = { user, groups, uid, resourceAttributes };
  const verdicts = async () => [
    (await t.send("GET", t.path(CONFIG_MAPS), { headers })).status,
    (await t.client.create(SUBJECT_ACCESS_REVIEWS, { spec })).status.allowed,
    (await t.client.create(LOCAL_SUBJECT_ACCESS_REVIEWS, { metadata: { namespace }, spec })).status.allowed,
  ];
  expect(await verdicts()).toEqual([403, false, false]);

  await t.create(ROLES, "lister", { rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }] });
  const subjects = [{ kind: "ServiceAccount", name: "robot" }];
  await t.create(ROLE_BINDINGS, "lister", { subjects, roleRef: { kind: "Role", name: "lister" } });
  await t.eventually(async () => expect(await verdicts()).toEqual([200, true, true]));
});
