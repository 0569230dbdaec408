import { Client } from "../client.ts";
import { type Endpoint, readKubeconfig } from "./kubeconfig.ts";
import { HttpTransport } from "./transport.ts";

export interface ConnectOptions {
  /** Its first word names the field manager of this client's writes. */
  userAgent: string;
}

/** A Client on the API server that a kubeconfig file, or an endpoint, names. It connects on its first call. */
export async function connect(target: string | Endpoint, { userAgent }: ConnectOptions): Promise<Client> {
  const endpoint = typeof target === "string" ? await readKubeconfig(target) : target;
  return new Client(new HttpTransport(endpoint, { "user-agent": userAgent }));
}
