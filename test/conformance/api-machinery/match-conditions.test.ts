import { expect } from "vitest";
import { conforms } from "../support/conforms.ts";
import { MUTATING, NEW_CONFIG_MAPS, VALIDATING, webhookOf } from "./admission-webhooks.ts";

const IN_LIVE = { name: "live", expression: "object.metadata.namespace == 'live'" };
const BY_PERSON = { name: "person", expression: "!request.userInfo.username.startsWith('system:')" };

function configure(t, resource, matchConditions) {
  const clientConfig = { service: { namespace: t.namespace, name: "absent" } };
  const webhooks = [webhookOf(t, "conditional", clientConfig, [NEW_CONFIG_MAPS], { matchConditions })];
  return t.create(resource, t.unique("conditional"), { webhooks });
}

for (const [resource, keeping, refusing] of [
  [MUTATING, "b0ca1e", "b494d4"],
  [VALIDATING, "555bf7", "a4db6c"],
]) {
  conforms(keeping, `a ${resource.kind} keeps its match conditions, and takes new ones`, async (t) => {
    const { name } = (await configure(t, resource, [IN_LIVE])).metadata;
    expect((await t.get(resource, name)).webhooks[0].matchConditions).toEqual([IN_LIVE]);
    await t.update(resource, name, ({ webhooks }) => webhooks[0].matchConditions.push(BY_PERSON));
    expect((await t.get(resource, name)).webhooks[0].matchConditions).toEqual([IN_LIVE, BY_PERSON]);
  });

  conforms(refusing, `a ${resource.kind} is refused if a match condition does not compile`, async (t) => {
    await expect(
      configure(t, resource, [{ name: "broken", expression: "... [] no such syntax" }]),
    ).rejects.toMatchObject({
      reason: "Invalid",
      message: expect.stringMatching(/matchConditions\[0\]\.expression.*compilation failed/s),
    });
  });
}
