import { MASTERS_GROUP, nodeNameOf, type User } from "../../../api/user.ts";
import type { Clock } from "../../../clock/clock.ts";
import type { AuthorizationArguments, AuthorizerSettings } from "../../../config/authorization-arguments.ts";
import { type FollowedFile, loadFile } from "../../../config/follow-file.ts";
import type { Logger } from "../../../log/logger.ts";
import type { Cluster } from "../cluster.ts";
import type { Access, Authorizer, Decision } from "./authorizer.ts";
import { authorizeNode } from "./node.ts";
import { rbacOf } from "./rbac.ts";

/** A changed configuration file replaces the authorizers. */
export interface Authorization {
  authorizers: readonly Authorizer[];
  /** Then anonymous callers would own the cluster, so there are none. */
  allowsAll: boolean;
  followed?: FollowedFile;
}

interface Deps {
  clock: Clock;
  log: Logger;
}

const ALLOWED: Decision = { verdict: "allow" };
const EVERYTHING = [
  { verbs: ["*"], apiGroups: ["*"], resources: ["*"] },
  { verbs: ["*"], nonResourceURLs: ["*"] },
];

const BUILT_IN = {
  Node: {
    authorize: authorizeNode,
    rulesOf: (_cluster, user) =>
      nodeNameOf(user) === undefined
        ? { rules: [] }
        : { rules: [], isIncomplete: true, error: "a node's rights depend on its pods, and cannot be listed" },
  },
  RBAC: {
    authorize: (cluster, user, access) => cluster.shared(rbacOf).authorize(user, access),
    rulesOf: (cluster, user, namespace) => cluster.shared(rbacOf).rulesOfUser(user, namespace),
  },
  AlwaysAllow: { authorize: () => ALLOWED, rulesOf: () => ({ rules: EVERYTHING }) },
  AlwaysDeny: {
    authorize: () => ({ verdict: "none", reason: "Everything is forbidden." }),
    rulesOf: () => ({ rules: [] }),
  },
} satisfies Record<string, Authorizer>;

/** Members of `system:masters` pass. For others, the first authorizer with an opinion decides. */
export async function authorize(cluster: Cluster, user: User, access: Access): Promise<Decision> {
  if (user.groups.includes(MASTERS_GROUP)) return ALLOWED;
  const undecided: Decision[] = [];
  for (const authorizer of cluster.authorization.authorizers) {
    const pending = authorizer.authorize(cluster, user, access);
    const decision = pending instanceof Promise ? await pending : pending;
    if (decision.verdict !== "none") return decision;
    undecided.push(decision);
  }
  const all = (field: "reason" | "error") => undecided.flatMap((it) => it[field] || []).join("\n") || undefined;
  return { verdict: "none", reason: all("reason"), error: all("error") };
}

export async function loadAuthorization(given: AuthorizationArguments, deps: Deps): Promise<Authorization> {
  const { configFile, policyFile } = given;
  const open = async (chain: AuthorizerSettings[]): Promise<Authorization> => ({
    authorizers: await Promise.all(chain.map((settings) => openAuthorizer(settings, deps))),
    allowsAll: chain.some(({ type }) => type === "AlwaysAllow"),
  });
  const authorization = await open(given.chain);
  if (configFile !== undefined) {
    const { readAuthorizationConfiguration } = await import("./configuration.ts");
    authorization.followed = await loadFile(configFile.path, async () => {
      Object.assign(authorization, await open(await readAuthorizationConfiguration(configFile, policyFile)));
    });
  }
  return authorization;
}

async function openAuthorizer(settings: AuthorizerSettings, deps: Deps): Promise<Authorizer> {
  if (settings.type === "ABAC") return await (await import("./abac.ts")).loadAbac(settings.policyFile);
  if (settings.type === "Webhook") return await (await import("./webhook.ts")).openWebhookAuthorizer(settings, deps);
  return BUILT_IN[settings.type];
}
