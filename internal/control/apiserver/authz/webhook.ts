import { conform } from "../../../api/codec/conform.ts";
import { SUBJECT_ACCESS_REVIEWS, type SubjectAccessReview } from "../../../api/generated/authorization-v1.ts";
import { structForResource } from "../../../api/schema.ts";
import type { User } from "../../../api/user.ts";
import { AnswerMemory } from "../../../client/answer-memory.ts";
import type { Clock } from "../../../clock/clock.ts";
import type { WebhookAuthorizerSettings } from "../../../config/authorization-arguments.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Logger } from "../../../log/logger.ts";
import { parseAnswer } from "../outbound/json-call.ts";
import { OutsideServer } from "../outbound/outside-server.ts";
import type { Access, Authorizer, Decision } from "./authorizer.ts";

/** Asks a remote service by SubjectAccessReview, and remembers its answers. */
export async function openWebhookAuthorizer(
  settings: WebhookAuthorizerSettings,
  { clock, log }: { clock: Clock; log: Logger },
): Promise<Authorizer> {
  const { version, allowedTtlMs, refusedTtlMs, timeoutMs } = settings;
  const server = await OutsideServer.fromKubeconfig(settings.kubeconfig, clock);
  const cel = settings.conditions.length > 0 ? (await import("../settings-expressions.ts")).expressions : undefined;
  const conditions = settings.conditions.flatMap((source) => cel?.overReview("a match condition", source) ?? []);
  const memory = new AnswerMemory<Decision>(clock, ({ verdict }) =>
    verdict === "allow" ? allowedTtlMs : refusedTtlMs,
  );
  const typeMeta = { kind: SUBJECT_ACCESS_REVIEWS.kind, apiVersion: `${SUBJECT_ACCESS_REVIEWS.group}/${version}` };
  const ask = async (review: string): Promise<Decision> => {
    const answer = parseAnswer(await server.call(review, { timeoutMs }));
    const { status } = conform<SubjectAccessReview>(structForResource(SUBJECT_ACCESS_REVIEWS), answer);
    const error = status?.denied && status.allowed ? "the webhook both allowed and denied" : undefined;
    return { verdict: status?.denied ? "deny" : status?.allowed ? "allow" : "none", reason: status?.reason, error };
  };
  return {
    async authorize(_cluster, user, access) {
      try {
        const { groups, ...spec } = specOf(user, access);
        if (!allHold(conditions, { uid: "", extra: {}, ...spec, groups })) return { verdict: "none" };
        const sent = { ...spec, [version === "v1" ? "groups" : "group"]: groups };
        const review = JSON.stringify({ ...typeMeta, metadata: {}, spec: sent, status: { allowed: false } }, omitEmpty);
        return await memory.recall(review, () => ask(review));
      } catch (error) {
        log.warn("the authorization webhook failed", { error });
        return { verdict: settings.deniesOnFailure ? "deny" : "none", error: messageOf(error) };
      }
    },
    rulesOf: () => ({ rules: [], isIncomplete: true, error: "a webhook's rules cannot be listed" }),
  };
}

/** One that is false outweighs any that fails. */
function allHold(conditions: readonly ((spec: object) => unknown)[], spec: object): boolean {
  const failures: unknown[] = [];
  for (const holds of conditions) {
    try {
      if (holds(spec) === false) return false;
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return true;
}

function specOf({ username: user, uid, groups, extra }: User, access: Access) {
  const who = { user, groups, ...(uid && { uid }), ...(extra && { extra }) };
  if ("path" in access) return { nonResourceAttributes: access, ...who };
  const { plural: resource, fieldSelector = [], labelSelector = [], ...rest } = access;
  const fields = fieldSelector.map(({ field, equals, value }) => ({
    key: field,
    operator: equals ? "In" : "NotIn",
    values: [value],
  }));
  const labels = labelSelector.filter(({ operator }) => operator !== "Gt" && operator !== "Lt");
  const resourceAttributes = {
    ...rest,
    resource,
    ...(fields.length > 0 && { fieldSelector: { requirements: fields } }),
    ...(labels.length > 0 && { labelSelector: { requirements: labels } }),
  };
  return { resourceAttributes, ...who };
}

function omitEmpty(this: unknown, _key: string, value: unknown): unknown {
  const isEmpty = value === "" || (Array.isArray(value) && value.length === 0);
  return isEmpty && !Array.isArray(this) ? undefined : value;
}
