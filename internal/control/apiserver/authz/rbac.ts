import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  type ClusterRole,
  type ClusterRoleBinding,
  type PolicyRule,
  ROLE_BINDINGS,
  ROLES,
  type Role,
  type RoleRef,
  type Subject,
} from "../../../api/generated/rbac-v1.ts";
import type { Resource } from "../../../api/object.ts";
import { serviceAccountUsername, type User } from "../../../api/user.ts";
import type { Change } from "../../../client/informer.ts";
import type { Cached, Cluster } from "../cluster.ts";
import type { Access, Decision } from "./authorizer.ts";
import { ruleAllows } from "./rules.ts";

/** For `cluster.shared`. */
export const rbacOf = (cluster: Cluster): Rbac => new Rbac(cluster);

/** What one binding gives one subject. */
interface Grant {
  /** Empty for a ClusterRoleBinding. */
  namespace: string;
  roleRef: RoleRef;
  allowed: Decision;
}

/** A role's rules, and the first binding that gives them. */
interface Held extends Pick<Grant, "allowed"> {
  rules: readonly PolicyRule[];
}

/** By user's or group's name, then by namespace, then by binding. */
type GrantIndex = Map<string, Map<string, Map<string, Grant>>>;

/** Bindings are indexed by subject. Roles are read from the cache, so only those in use are ever decoded. */
export class Rbac {
  readonly #byUser: GrantIndex = new Map();
  readonly #byGroup: GrantIndex = new Map();
  readonly #roles: Cached<Role>;
  readonly #clusterRoles: Cached<ClusterRole>;

  /** The rules that each user who is still calling was last held against, until a role or a binding changes. */
  #recent = new WeakMap<User, { namespace: string; held: Held[] }>();

  constructor(cluster: Pick<Cluster, "cached">) {
    this.#roles = cluster.cached(ROLES);
    this.#clusterRoles = cluster.cached(CLUSTER_ROLES);
    cluster.cached(CLUSTER_ROLE_BINDINGS).subscribe((change) => this.#index(change));
    cluster.cached(ROLE_BINDINGS).subscribe((change) => this.#index(change));
    for (const resource of [ROLES, CLUSTER_ROLES, ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS] as Resource[]) {
      cluster.cached(resource).onWrite(() => (this.#recent = new WeakMap()));
    }
  }

  authorize(user: User, access: Access): Decision {
    const namespace = "path" in access ? "" : access.namespace;
    for (const { rules, allowed } of this.#heldBy(user, namespace)) {
      for (const rule of rules) if (ruleAllows(rule, access)) return allowed;
    }
    const missing = this.#missingRoles(this.#grantsOf(user, namespace));
    return { verdict: "none", reason: missing && `RBAC: ${missing}` };
  }

  /** All that the user may do in a namespace, or with "" outside any. `error` names bound roles that do not exist. */
  rulesOfUser(user: User, namespace: string): { rules: PolicyRule[]; error: string | undefined } {
    const grants = this.#grantsOf(user, namespace);
    const rules = [...new Set(grants.map((grant) => this.rulesOfRole(grant.roleRef, grant.namespace) ?? []))].flat();
    return { rules, error: this.#missingRoles(grants) };
  }

  /** Undefined if there is no such role. */
  rulesOfRole({ kind, name }: RoleRef, namespace: string): readonly PolicyRule[] | undefined {
    const role = kind === "Role" ? this.#roles.get({ namespace, name }) : this.#clusterRoles.get({ name });
    return role && (role.rules ?? []);
  }

  #heldBy(user: User, namespace: string): Held[] {
    const recent = this.#recent.get(user);
    if (recent?.namespace === namespace) return recent.held;
    // Many bindings may name one large role.
    const byRules = new Map<unknown, Held>();
    for (const grant of this.#grantsOf(user, namespace)) {
      const rules = this.rulesOfRole(grant.roleRef, grant.namespace);
      if (rules !== undefined && !byRules.has(rules)) byRules.set(rules, { rules, allowed: grant.allowed });
    }
    const held = [...byRules.values()];
    this.#recent.set(user, { namespace, held });
    return held;
  }

  #grantsOf({ username, groups }: User, namespace: string): Grant[] {
    const subjects = [this.#byUser.get(username), ...groups.map((group) => this.#byGroup.get(group))];
    let grants: Grant[] = [];
    for (const scope of namespace === "" ? [""] : ["", namespace]) {
      for (const byNamespace of subjects) {
        const found = byNamespace?.get(scope);
        if (found !== undefined) grants = grants.concat([...found.values()]);
      }
    }
    return grants;
  }

  #missingRoles(grants: Grant[]): string | undefined {
    const lines = grants
      .filter(({ roleRef, namespace }) => this.rulesOfRole(roleRef, namespace) === undefined)
      .map(({ roleRef }) => `${roleRef.kind.toLowerCase()}.${ROLES.group} ${JSON.stringify(roleRef.name)} not found`);
    const unique = [...new Set(lines)];
    return unique.length > 1 ? `[${unique.join(", ")}]` : unique[0];
  }

  #index({ old, current, object }: Change<ClusterRoleBinding>): void {
    const { name: binding, namespace = "" } = object.metadata;
    for (const subject of old?.subjects ?? []) {
      this.#edit(subject, namespace, (grants) => grants.delete(binding));
    }
    for (const subject of current?.subjects ?? []) {
      const allowed: Decision = { verdict: "allow", reason: explainGrant(object, subject) };
      const grant = { namespace, roleRef: object.roleRef, allowed };
      this.#edit(subject, namespace, (grants) => grants.has(binding) || grants.set(binding, grant));
    }
  }

  #edit(subject: Subject, namespace: string, change: (grants: Map<string, Grant>) => unknown): void {
    const index = subject.kind === "Group" ? this.#byGroup : this.#byUser;
    const name =
      subject.kind === "ServiceAccount"
        ? serviceAccountUsername(subject.namespace ?? namespace, subject.name)
        : subject.name;
    const byNamespace = index.get(name) ?? new Map<string, Map<string, Grant>>();
    const grants = byNamespace.get(namespace) ?? new Map<string, Grant>();
    change(grants);
    if (grants.size > 0) byNamespace.set(namespace, grants);
    else byNamespace.delete(namespace);
    if (byNamespace.size > 0) index.set(name, byNamespace);
    else index.delete(name);
  }
}

// Audit tools parse this wording.
function explainGrant({ metadata: { name, namespace }, roleRef }: ClusterRoleBinding, subject: Subject): string {
  const binding = namespace ? `RoleBinding "${name}/${namespace}"` : `ClusterRoleBinding "${name}"`;
  const who = subject.kind === "ServiceAccount" ? `${subject.name}/${subject.namespace ?? namespace}` : subject.name;
  return `RBAC: allowed by ${binding} of ${roleRef.kind} "${roleRef.name}" to ${subject.kind} ${JSON.stringify(who)}`;
}
