/** Who a request comes from. */
export interface User {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, string[]>>;
}

export const AUTHENTICATED_GROUP = "system:authenticated";
export const MASTERS_GROUP = "system:masters";
export const NODES_GROUP = "system:nodes";
const NODE_PREFIX = "system:node:";
const SERVICE_ACCOUNT_PREFIX = "system:serviceaccount:";

export const ANONYMOUS: User = { username: "system:anonymous", groups: ["system:unauthenticated"] };

export function authenticatedUser(username: string, ...groups: string[]): User {
  return { username, groups: [...groups, AUTHENTICATED_GROUP] };
}

export function asAuthenticated(user: User): User {
  const isSettled = user.groups.some((group) => group === AUTHENTICATED_GROUP || ANONYMOUS.groups.includes(group));
  return isSettled ? user : { ...user, groups: [...user.groups, AUTHENTICATED_GROUP] };
}

export function nodeUser(nodeName: string): User {
  return authenticatedUser(NODE_PREFIX + nodeName, NODES_GROUP);
}

export function nodeNameOf({ username, groups }: User): string | undefined {
  return username.startsWith(NODE_PREFIX) && groups.includes(NODES_GROUP)
    ? username.slice(NODE_PREFIX.length)
    : undefined;
}

export function serviceAccountUsername(namespace: string, name: string): string {
  return `${SERVICE_ACCOUNT_PREFIX}${namespace}:${name}`;
}

export function serviceAccountUser(namespace: string, name: string): User {
  const groups = ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  return authenticatedUser(serviceAccountUsername(namespace, name), ...groups);
}

export function serviceAccountOf({ username }: User): { namespace: string; name: string } | undefined {
  if (!username.startsWith(SERVICE_ACCOUNT_PREFIX)) return undefined;
  const [namespace, name] = username.slice(SERVICE_ACCOUNT_PREFIX.length).split(":");
  return namespace && name ? { namespace, name } : undefined;
}
