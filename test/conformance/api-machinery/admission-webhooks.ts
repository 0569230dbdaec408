import { expect } from "vitest";
import {
  MUTATING_WEBHOOK_CONFIGURATIONS as MUTATING,
  VALIDATING_WEBHOOK_CONFIGURATIONS as VALIDATING,
} from "../../../internal/api/generated/admissionregistration-v1.ts";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { OWNER_LABEL } from "../support/owner.ts";
import { sharedWebhook } from "./serving.ts";

export { MUTATING, VALIDATING };
export const NEW_CONFIG_MAPS = rule("CREATE", "v1", "configmaps");

/** A webhook that sees only this test's namespaces. */
export function webhookOf(t, name, clientConfig, rules, rest = {}) {
  return {
    name: `${name}.proa.test`,
    clientConfig,
    rules,
    sideEffects: "None",
    admissionReviewVersions: ["v1", "v1beta1"],
    namespaceSelector: { matchLabels: { [OWNER_LABEL]: t.namespace } },
    // Room for a busy node.
    timeoutSeconds: 30,
    ...rest,
  };
}

/** Ways to use admission-program.ts, in one pod for the calling file. */
export function sharedAdmission() {
  const clientConfigOf = sharedWebhook(new URL("admission-program.ts", import.meta.url));
  const hook = async (t, behaviour, rules, rest = {}) =>
    webhookOf(t, behaviour, await clientConfigOf(`/${behaviour}`), rules, rest);

  /** Creates a configuration, and resolves with its name once it is in force, which a last webhook in it shows. */
  async function register(t, resource, hooks, { name: prefix = "hooks", labels = {} } = {}) {
    const name = t.unique(prefix);
    const objectSelector = { matchLabels: { marker: name } };
    const marker = await hook(t, "refuse", [NEW_CONFIG_MAPS], { name: "marker.proa.test", objectSelector });
    await t.create(resource, name, { metadata: { labels }, webhooks: [...(await Promise.all(hooks)), marker] });
    const probe = { metadata: { ...t.keyOf(CONFIG_MAPS, "marker"), labels: objectSelector.matchLabels } };
    await t.eventually(() =>
      expect(t.client.create(CONFIG_MAPS, probe, { dryRun: true })).rejects.toThrow(refusalBy("marker")),
    );
    return name;
  }

  return { hook, register };
}

export function refusalBy(name, why = "") {
  return `admission webhook "${name}.proa.test" denied the request: ${why}`;
}

/** Creates a ConfigMap under a new name, and resolves with its data. */
export async function createMap(t, data, metadata = {}) {
  return (await t.create(CONFIG_MAPS, undefined, { metadata: { generateName: "map-", ...metadata }, data })).data;
}
