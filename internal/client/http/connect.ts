import { serviceAccountOf, type User } from "../../api/user.ts";
import type { Clock } from "../../clock/clock.ts";
import { Client } from "../client.ts";
import { Connections } from "./connections.ts";
import { type Endpoint, readKubeconfig } from "./kubeconfig.ts";
import { ServiceAccountTransport } from "./service-account-transport.ts";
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

/** Makes Clients that share connections. A service account's acts as that account, and any other as the endpoint's user. */
export function connectAll(endpoint: Endpoint, clock: Clock): (user: User, userAgent: string) => Client {
  // A certificate would win over any token.
  const bare = { server: endpoint.server, serverName: endpoint.serverName, ca: endpoint.ca };
  const [own, shared] = [new Connections(endpoint), new Connections(bare)];
  return (user, userAgent) => {
    const issuer = new Client(new HttpTransport(endpoint, { "user-agent": userAgent }, own));
    const account = serviceAccountOf(user);
    if (account === undefined) return issuer;
    const transportWith = (token: string) => new HttpTransport({ ...bare, token }, { "user-agent": userAgent }, shared);
    return new Client(new ServiceAccountTransport({ account, issuer, clock, transportWith }));
  };
}
