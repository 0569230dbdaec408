import { vi } from "vitest";
import { SUBJECT_ACCESS_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../../internal/api/generated/rbac-v1.ts";

export const containers = [{ name: "app", image: "app" }];

/** Upstream's authorizers and plugins read caches that lag. Repeats a call until its answer shows that they know. */
export function until(call, isSettled) {
  return vi.waitFor(
    async () => {
      const answer = await call();
      if (isSettled(answer)) return answer;
      throw new Error(`still ${answer.status} ${answer.text.slice(0, 400)}`);
    },
    { timeout: 20_000, interval: 20 },
  );
}

/** Creates an object that the script needs, without comparing the answer. */
export async function make(api, resource, name, { metadata, status, ...rest } = {}) {
  const created = await api.quiet.post(api.path(resource), { metadata: { name, ...metadata }, ...rest });
  if (created.status !== 201) throw new Error(`cannot make ${name}: ${created.text}`);
  if (status === undefined) return created.json;
  const updated = await api.quiet.patch(api.path(resource, `${name}/status`), "merge", { status });
  if (updated.status !== 200) throw new Error(`cannot set the status of ${name}: ${updated.text}`);
  return updated.json;
}

export function dryCreate(api, resource, object, options?) {
  const body = { ...object, metadata: { name: "tried", ...object.metadata } };
  return api.post(`${api.path(resource)}?dryRun=All`, body, options);
}

export function ask(api, who, resourceAttributes, options?) {
  return api.post(api.path(SUBJECT_ACCESS_REVIEWS), { spec: { ...who, resourceAttributes } }, options);
}

export function untilAllowed(api, who, resourceAttributes) {
  return until(
    () => ask(api.quiet, who, resourceAttributes),
    ({ json }) => json.status.allowed,
  );
}

/** `"get list", "apps deployments"`, with no group for the core one. */
export function ruleOf(verbs, resource, ...resourceNames) {
  const [plural, group = ""] = resource.split(" ").reverse();
  return { verbs: verbs.split(" "), apiGroups: [group], resources: [plural], resourceNames };
}

/** Gives a user of this script these rules, in its namespace or everywhere. Resolves with the value for `as`. */
export async function grant(api, nickname, rules, { everywhere = false, user = `${api.namespace}-${nickname}` } = {}) {
  const name = `${api.namespace}-${nickname}`;
  const [roles, bindings] = everywhere ? [CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS] : [ROLES, ROLE_BINDINGS];
  await make(api, roles, name, { rules: [...rules, ruleOf("get", "marks", name)] });
  await make(api, bindings, name, { roleRef: { kind: roles.kind, name }, subjects: [{ kind: "User", name: user }] });
  await untilAllowed(api, { user }, { verb: "get", resource: "marks", name, namespace: api.namespace });
  return { user };
}
