import { Agent } from "node:https";
import { join } from "node:path";
import { vi } from "vitest";
import { generateKey } from "../../internal/pki/credential.ts";
import { issueLeaf } from "../../internal/pki/leaf.ts";
import { signAuthority } from "../../internal/pki/sign.ts";
import { serveExtensions } from "./extension-server-program.ts";
import { rawRequest } from "./raw-request.ts";
import { checkout } from "./tools.ts";

const PORT_ON_HOST = 8444;

/** The Service that its certificate is for. It listens on loopback, which only an ExternalName can lead to. */
export const EXTENSION_SERVICE = {
  metadata: { namespace: "default", name: "extension" },
  spec: { type: "ExternalName", externalName: "localhost" },
};

let issued: ReturnType<typeof issue> | undefined;

async function issue() {
  const key = generateKey();
  const ca = await signAuthority({ commonName: "extensions", key });
  const profile = { usage: "server", commonName: "extension", names: ["127.0.0.1", "extension.default.svc"] } as const;
  return { ca, serving: await issueLeaf({ key, certificate: ca }, profile, Date.now() + 86_400_000) };
}

/** On a test host, where it ends with the host, or else in this process. */
export async function openExtensionServer(host?) {
  issued ??= issue();
  const { ca, serving } = await issued;
  const program = join(checkout, "test/support/extension-server-program.ts");
  await host?.start(process.execPath, [program, String(PORT_ON_HOST), JSON.stringify(serving)]);
  const server = host ? undefined : await serveExtensions(0, serving);
  const port = server?.address().port ?? PORT_ON_HOST;
  const target = { agent: new Agent({ ca }), url: `https://127.0.0.1:${host ? await host.forward(port) : port}` };
  await vi.waitFor(() => rawRequest(target, "GET", "/"), { timeout: 60_000, interval: 50 });
  const caBundle = btoa(ca);
  return {
    /** For a definition's `spec.conversion`. */
    conversion: (conversionReviewVersions = ["v1"]) => ({
      strategy: "Webhook",
      webhook: { clientConfig: { url: `https://127.0.0.1:${port}/convert`, caBundle }, conversionReviewVersions },
    }),
    apiService: (group: string, more = {}) => ({
      metadata: { name: `v1.${group}` },
      spec: {
        ...{ group, version: "v1", groupPriorityMinimum: 100, versionPriority: 100, caBundle },
        service: { ...EXTENSION_SERVICE.metadata, port },
        ...more,
      },
    }),
    /** Makes it publish a group before any request for it, and sets whether it has aggregated discovery. */
    introduce: (group: string, isModern: boolean) =>
      rawRequest(target, "PUT", `/groups/${group}/${isModern ? "modern" : "legacy"}`),
    /** Makes a group answer every request with a 500, or answer again. */
    setDown: (group: string, isDown: boolean) => rawRequest(target, isDown ? "PUT" : "DELETE", `/down/${group}`),
    async [Symbol.asyncDispose]() {
      server?.close().closeAllConnections();
    },
  };
}
