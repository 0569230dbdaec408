import { describe, expect, test } from "vitest";
import * as admission from "../../internal/api/generated/admissionregistration-v1.ts";
import { CONFIG_MAPS, ENDPOINTS, NAMESPACES, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { generateKey } from "../../internal/pki/credential.ts";
import { issueLeaf } from "../../internal/pki/leaf.ts";
import { signAuthority } from "../../internal/pki/sign.ts";
import { openWebhook, rule } from "../support/admission-webhook.ts";
import { serveWebhook } from "../support/admission-webhook-program.ts";
import { openTestApiServer } from "../support/api-server.ts";

const MUTATING = admission.MUTATING_WEBHOOK_CONFIGURATIONS;
const NEW_CONFIG_MAPS = [rule("CREATE", "v1", "configmaps")];
const metadata = { namespace: "default", name: "tried" };

const tryConfigMap = (api) =>
  api.request("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", { body: { metadata, data: { a: "1" } } });

async function enforce({ client }, spec, validationActions = ["Deny"]) {
  const matchConstraints = { resourceRules: NEW_CONFIG_MAPS };
  await client.create(admission.VALIDATING_ADMISSION_POLICIES, {
    metadata: { name: "p" },
    spec: { matchConstraints, ...spec },
  });
  const binding = { metadata: { name: "b" }, spec: { policyName: "p", validationActions } };
  await client.create(admission.VALIDATING_ADMISSION_POLICY_BINDINGS, binding);
}

describe("a webhook", () => {
  const doubling = Array.from({ length: 40 }, (_, at) => ({ op: "copy", from: "/data", path: `/data/${at}` }));
  const denying = (status) => ({ response: { allowed: false, status } });

  test("that misbehaves costs its own request, and no other", async () => {
    await using api = await openTestApiServer();
    await using webhook = await openWebhook();
    await api.client.create(MUTATING, { metadata: { name: "m" }, webhooks: [webhook.entry("m", NEW_CONFIG_MAPS)] });
    for (const [behaviour, code, message] of [
      [{ fault: "endless" }, 500, "the answer is longer than 16777216 bytes"],
      [{ fault: "upgrade" }, 500, "the webhook switched protocols"],
      [{ status: 307, headers: { location: "/other" }, text: "" }, 500, "answered with status 307"],
      [{ status: 502, text: "x".repeat(1e6) }, 500, "answered with status 502"],
      [{ text: "[".repeat(1e6) }, 500, "the answer is not JSON"],
      [{ patch: doubling }, 500, "copies may add at most"],
      [{ patch: Array(10_001).fill({ op: "add", path: "/data/b", value: "" }) }, 500, "maximum operations"],
      [{ patch: [{ op: "replace", path: "", value: [] }] }, 500, "cannot be applied"],
      [{ patch: [{ op: "add", path: "/kind", value: "Secret" }] }, 500, "cannot be applied"],
      [denying({ code: 100_000, message: "odd" }), 400, "denied the request: odd"],
      [denying({ code: "403" }), 500, "received invalid webhook response"],
    ]) {
      await webhook.control({ m: behaviour });
      const { status, json } = await tryConfigMap(api);
      expect({ status, message: json.message }).toEqual({ status: code, message: expect.stringContaining(message) });
      expect(json.message.length).toBeLessThan(5000);
      await webhook.control();
      expect((await tryConfigMap(api)).status).toBe(201);
    }
  });

  test("cannot break the answer's headers with its warnings", async () => {
    await using api = await openTestApiServer();
    await using webhook = await openWebhook();
    await api.client.create(MUTATING, { metadata: { name: "m" }, webhooks: [webhook.entry("m", NEW_CONFIG_MAPS)] });
    const warnings = ["a\r\nx-injected: 1", ...Array.from({ length: 50_000 }, (_, at) => `warning number ${at}`)];
    await webhook.control({ m: { response: { warnings } } });
    const { status, headers } = await tryConfigMap(api);
    expect([status, headers["x-injected"]]).toEqual([201, undefined]);
    expect(headers.warning).toContain('"a  x-injected: 1"');
  });

  test("is in force from the next request, on one connection, which is replaced if it has gone stale", async () => {
    await using api = await openTestApiServer();
    await using webhook = await openWebhook();
    await tryConfigMap(api);
    await api.client.create(MUTATING, { metadata: { name: "m" }, webhooks: [webhook.entry("m", NEW_CONFIG_MAPS)] });
    for (let count = 0; count < 3; count++) await tryConfigMap(api);
    const reuses = async (behaviours?) => (await webhook.control(behaviours)).map(({ isReused }) => isReused);
    expect(await reuses({ m: { fault: "drop-reused" } })).toEqual([false, true, true]);
    expect((await tryConfigMap(api)).status).toBe(201);
    await api.client.delete(MUTATING, { name: "m" });
    await tryConfigMap(api);
    expect(await reuses()).toEqual([false]);
  });

  test("is reached through an ExternalName, under its Service's name, by this process's own writes too", async () => {
    await using api = await openTestApiServer();
    await using webhook = await openWebhook();
    const service = { namespace: "webhooks", name: "external" };
    await api.client.create(NAMESPACES, { metadata: { name: "webhooks" } });
    await api.client.create(SERVICES, { metadata: service, spec: { type: "ExternalName", externalName: "localhost" } });
    const clientConfig = { service: { ...service, port: webhook.port, path: "/m" }, caBundle: webhook.caBundle };
    const webhooks = [webhook.entry("m", NEW_CONFIG_MAPS, { clientConfig })];
    await api.client.create(MUTATING, { metadata: { name: "m" }, webhooks });
    await webhook.control({ m: { patch: [{ op: "add", path: "/data", value: { by: "webhook" } }] } });
    expect((await api.client.create(CONFIG_MAPS, { metadata })).data).toEqual({ by: "webhook" });
    expect(await webhook.control()).toMatchObject([{ serverName: "external.webhooks.svc" }]);
  });

  test("whose certificate has its CA's subject is refused with a fix that works", async () => {
    const key = generateKey();
    const authority = { key, certificate: await signAuthority({ commonName: "same", key }) };
    const profile = { usage: "server", commonName: "same", names: ["127.0.0.1"] };
    const serving = await issueLeaf(authority, profile, Date.now() + 86_400_000);
    await using server = await serveWebhook(0, "127.0.0.1", serving);
    await using api = await openTestApiServer();
    const trusting = (pem) => {
      const clientConfig = { url: `https://127.0.0.1:${server.address().port}/m`, caBundle: btoa(pem) };
      const fixed = {
        name: "m.proa.test",
        rules: NEW_CONFIG_MAPS,
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
      };
      return { webhooks: [{ ...fixed, clientConfig }] };
    };
    await api.client.create(MUTATING, { metadata: { name: "m" }, ...trusting(authority.certificate) });
    expect((await tryConfigMap(api)).json.message).toContain("put it in caBundle");
    const body = trusting(`${authority.certificate}\n${serving.certificate}`);
    await api.client.patch(MUTATING, { name: "m" }, { type: "merge", body });
    expect((await tryConfigMap(api)).status).toBe(201);
  });

  test("that is down does not keep the server from starting, nor its configuration from being deleted", async () => {
    await using store = openMemoryStore(systemClock);
    const key = { namespace: "default", name: "kubernetes" };
    {
      await using api = await openTestApiServer({ store });
      await api.client.patch(ENDPOINTS, key, { type: "merge", body: { subsets: null } });
      const down = {
        name: "down.proa.test",
        clientConfig: { service: { namespace: "default", name: "absent" } },
        rules: [rule("*", "*/*", "*/*")],
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
      };
      await api.client.create(MUTATING, { metadata: { name: "m" }, webhooks: [down] });
    }
    await using api = await openTestApiServer({ store });
    expect((await api.client.get(ENDPOINTS, key)).subsets).toHaveLength(1);
    expect((await tryConfigMap(api)).json.message).toContain('service "absent" not found');
    await api.client.delete(MUTATING, { name: "m" });
    expect((await tryConfigMap(api)).status).toBe(201);
  });
});

describe("a policy", () => {
  test("whose variable names itself fails, and the server goes on", async () => {
    await using api = await openTestApiServer();
    await enforce(api, {
      variables: [{ name: "a", expression: "dyn(variables).a" }],
      validations: [{ expression: "variables.a == 1" }],
    });
    expect((await tryConfigMap(api)).json.message).toContain("it depends on itself");
  });

  test("stops at its budget within one expression's variables", async () => {
    await using api = await openTestApiServer();
    const variables = Array.from({ length: 40 }, (_, at) => ({
      name: `v${at}`,
      expression: `authorizer.path('/${at}').check('get').allowed()`,
    }));
    await enforce(api, {
      variables,
      validations: [{ expression: variables.map(({ name }) => `variables.${name}`).join(" && ") }],
    });
    expect((await tryConfigMap(api)).json.message).toContain("running out of cost budget");
  });

  test("is not enforced when its plugin is disabled", async () => {
    const flags = { "kube-apiserver-arg": ["disable-admission-plugins=ValidatingAdmissionPolicy"] };
    await using api = await openTestApiServer({ flags });
    await enforce(api, { validations: [{ expression: "false" }] });
    expect((await tryConfigMap(api)).status).toBe(201);
  });
});
