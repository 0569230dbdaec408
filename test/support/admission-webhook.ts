import { Agent } from "node:https";
import { join } from "node:path";
import { vi } from "vitest";
import { generateKey } from "../../internal/pki/credential.ts";
import { issueLeaf } from "../../internal/pki/leaf.ts";
import { signAuthority } from "../../internal/pki/sign.ts";
import { type Behaviour, serveWebhook } from "./admission-webhook-program.ts";
import { rawRequest } from "./raw-request.ts";
import { checkout } from "./tools.ts";

export const WEBHOOK_PORT = 8443;
/** Its certificate is for the Services of these names in the namespace `webhooks`. */
const SERVICES = ["hook", "named", "unready", "external", "absent", "headless"];

export interface TestWebhook extends AsyncDisposable {
  port: number;
  caBundle: string;
  /** A webhook of a configuration, which is called at the path of its name. */
  entry(name: string, rules: object[], more?: object): object;
  /** Sets what it does from now on, and resolves with the calls since the last time. */
  control(behaviours?: Record<string, Behaviour>): Promise<object[]>;
}

let issued: ReturnType<typeof issue> | undefined;

async function issue() {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName: "webhooks", key }) };
  const names = ["127.0.0.1", "::1", "localhost", ...SERVICES.map((name) => `${name}.webhooks.svc`)];
  const serving = await issueLeaf(authority, { usage: "server", commonName: "hook", names }, Date.now() + 86_400_000);
  return { ca: authority.certificate, serving };
}

/** On a test host, where it ends with the host, or else in this process on loopback. */
export async function openWebhook(host?): Promise<TestWebhook> {
  issued ??= issue();
  const { ca, serving } = await issued;
  const program = join(checkout, "test/support/admission-webhook-program.ts");
  await host?.start(process.execPath, [program, String(WEBHOOK_PORT), JSON.stringify(serving)]);
  const server = host ? undefined : await serveWebhook(0, "127.0.0.1", serving);
  const port = server?.address().port ?? WEBHOOK_PORT;
  const url = `https://127.0.0.1:${host ? await host.forward(port) : port}`;
  const agent = new Agent({ keepAlive: true, ca });
  const control = async (body = {}) => (await rawRequest({ agent, url }, "PUT", "/control", { body })).json;
  await vi.waitFor(control, { timeout: 60_000, interval: 50 });
  const caBundle = btoa(ca);
  return {
    port,
    caBundle,
    control,
    entry: (name, rules, more) => ({
      name: `${name}.proa.test`,
      clientConfig: { url: `https://127.0.0.1:${port}/${name}`, caBundle },
      rules,
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      ...more,
    }),
    async [Symbol.asyncDispose]() {
      agent.destroy();
      server?.close().closeAllConnections();
    },
  };
}

/** `rule("CREATE UPDATE", "apps/v1", "deployments deployments/scale")`. */
export function rule(operations: string, apiVersion: string, resources: string, more = {}) {
  const [version, group = ""] = apiVersion.split("/").reverse();
  const lists = { operations: operations.split(" "), resources: resources.split(" ") };
  return { ...lists, apiGroups: [group], apiVersions: [version], ...more };
}
