import { unescape as decodePercent } from "node:querystring";
import { own, setOwn } from "../../../api/json.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../api/names.ts";
import { badRequestError } from "../../../api/status.ts";
import { ANONYMOUS, asAuthenticated, serviceAccountUser, type User } from "../../../api/user.ts";
import type { ResourceAccess } from "../authz/authorizer.ts";
import { requireAccess } from "../authz/require.ts";
import type { Cluster } from "../cluster.ts";
import { headerPairs } from "./request-headers.ts";

const EXTRA_PREFIX = "impersonate-extra-";
const AUTHENTICATION = { group: "authentication.k8s.io", version: "v1" };

/** The user that the `Impersonate-*` headers name, once the caller is allowed each part of that identity. */
export async function impersonate(cluster: Cluster, caller: User, rawHeaders: readonly string[]): Promise<User> {
  const asked = readHeaders(rawHeaders);
  if (asked === undefined) return caller;
  const { username, uid, groups, extra = {} } = asked;
  if (username === "")
    throw badRequestError("to impersonate groups, a UID or extra fields, name a user too, with --as");
  const account = parseServiceAccount(username);
  const parts: Partial<ResourceAccess>[] = [
    account === undefined ? { plural: "users", name: username } : { plural: "serviceaccounts", ...account },
    ...groups.map((name) => ({ plural: "groups", name })),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((name) => ({ ...AUTHENTICATION, plural: "userextras", subresource, name })),
    ),
    ...(uid === undefined ? [] : [{ ...AUTHENTICATION, plural: "uids", name: uid }]),
  ];
  const blank = { verb: "impersonate", group: "", version: "", plural: "", subresource: "", namespace: "", name: "" };
  for (const part of parts) await requireAccess(cluster, caller, { ...blank, ...part });
  if (username === ANONYMOUS.username) {
    return { ...asked, groups: [...groups, ...ANONYMOUS.groups.filter((group) => !groups.includes(group))] };
  }
  if (account === undefined || groups.length > 0) return asAuthenticated(asked);
  return { ...asked, groups: serviceAccountUser(account.namespace, account.name).groups };
}

function readHeaders(rawHeaders: readonly string[]): User | undefined {
  if (!rawHeaders.some((text) => /^impersonate-/i.test(text))) return undefined;
  let user: { username: string; uid?: string; groups: string[]; extra?: Record<string, string[]> } | undefined;
  for (const [name, value] of headerPairs(rawHeaders)) {
    if (!name.startsWith("impersonate-")) continue;
    user ??= { username: "", groups: [] };
    if (name === "impersonate-user") user.username ||= value;
    else if (name === "impersonate-uid") user.uid ||= value || undefined;
    else if (name === "impersonate-group") user.groups.push(value);
    else if (name.startsWith(EXTRA_PREFIX)) {
      const key = decodePercent(name.slice(EXTRA_PREFIX.length));
      user.extra ??= {};
      setOwn(user.extra, key, [...(own(user.extra, key) ?? []), value]);
    }
  }
  return user?.username || user?.uid || user?.extra || user?.groups.length ? user : undefined;
}

function parseServiceAccount(username: string): { namespace: string; name: string } | undefined {
  const [, namespace = "", name = ""] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(username) ?? [];
  return dnsLabelErrors(namespace).length + dnsSubdomainErrors(name).length === 0 ? { namespace, name } : undefined;
}
