import { Client } from "../../internal/client/client.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import type { ApiConnection } from "./api-connection.ts";

/** The administrator's Client over HTTP, and one with no rights. */
export function httpClients({ url, tls }: Pick<ApiConnection, "url" | "tls">): { client: Client; nobody: Client } {
  const clientWith = (headers: Record<string, string>) =>
    new Client(new HttpTransport({ server: url, ...tls }, { "user-agent": "test", ...headers }));
  return { client: clientWith({}), nobody: clientWith({ "impersonate-user": "nobody" }) };
}
