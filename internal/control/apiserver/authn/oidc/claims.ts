import { isRecord, type JsonObject, own, setOwn } from "../../../../api/json.ts";
import type { User } from "../../../../api/user.ts";
import { DocumentFault, required, type Shaped } from "../../../../config/document.ts";
import type { Expressions } from "../../settings-expressions.ts";

/** Makes a user of a verified token's claims, or throws why not. */
export type ClaimMapper = (claims: JsonObject) => User;

const MAPPING = { claim: "string", prefix: "string", expression: "string" } as const;
export const CLAIM_RULES = {
  claimValidationRules: [{ claim: "string", requiredValue: "string", expression: "string", message: "string" }],
  claimMappings: {
    username: MAPPING,
    groups: MAPPING,
    uid: { claim: "string", expression: "string" },
    extra: [{ key: "string", valueExpression: "string" }],
  },
  userValidationRules: [{ expression: "string", message: "string" }],
} as const;

type Rules = Shaped<typeof CLAIM_RULES>;
type Read = (claims: JsonObject) => unknown;
type Compile = Expressions["overClaims"];

/** `place` starts the place of each fault. CEL is loaded only for rules that use it. */
export async function compileClaimMapper(place: string, rules: Rules): Promise<ClaimMapper> {
  const { claimValidationRules = [], claimMappings = {}, userValidationRules = [] } = rules;
  const usesCel = /"(?:valueE|e)xpression":/.test(JSON.stringify(rules));
  const cel = usesCel ? (await import("../../settings-expressions.ts")).expressions : undefined;
  const compile: Compile = (at, source, result) => required(at, cel).overClaims(at, source, result);
  const at = (rest: string): string => place + rest;
  const checks = claimValidationRules.map((rule, index) =>
    checkOf(at(`claimValidationRules[${index}]`), rule, compile),
  );
  const { username: name = {}, groups: inGroups = {}, uid: id = {}, extra: extras = [] } = claimMappings;
  const username = required(at("claimMappings.username"), readerOf(at("claimMappings.username"), name, compile));
  const groups = readerOf(at("claimMappings.groups"), inGroups, compile);
  const uid = readerOf(at("claimMappings.uid"), { ...id, prefix: id.claim && "" }, compile);
  const extra = extras.map(({ key = "", valueExpression }, index) => {
    const where = at(`claimMappings.extra[${index}].valueExpression`);
    return [key, compile(where, required(where, valueExpression))] as const;
  });
  const userChecks = userValidationRules.map(({ expression, message }, index) => {
    const where = at(`userValidationRules[${index}].expression`);
    return { holds: required(where, cel).overUser(where, required(where, expression)), why: message ?? expression };
  });
  if (/claims\.\??email\b/.test(name.expression ?? "") && !JSON.stringify(rules).includes("email_verified")) {
    throw new DocumentFault(
      at("claimMappings.username"),
      "uses claims.email, so a rule must check claims.email_verified",
    );
  }

  return (claims) => {
    if (name.claim === "email" && (own(claims, "email_verified") ?? true) !== true) fail("the address is not verified");
    // Leaving them out could get round an authorizer that denies by group.
    if (inGroups.claim && isRecord(claims._claim_names) && own(claims._claim_names, inGroups.claim) !== undefined) {
      fail("the groups are a distributed claim, which is not supported");
    }
    for (const check of checks) check(claims);
    const more: Record<string, string[]> = {};
    if (typeof claims.jti === "string" && claims.jti !== "") {
      more["authentication.kubernetes.io/credential-id"] = [`JTI=${claims.jti}`];
    }
    for (const [key, read] of extra) {
      const values = textsOf(key, read(claims)).filter(Boolean);
      if (values.length > 0) setOwn(more, key, values);
    }
    const user = {
      username: (name.prefix ?? "") + (textOf("the user's name", username(claims)) || fail("the user's name is empty")),
      uid: uid && textOf("the UID", uid(claims)),
      groups: textsOf("the groups", groups?.(claims)).flatMap((it) => (it ? (inGroups.prefix ?? "") + it : [])),
      extra: more,
    };
    for (const { holds, why } of userChecks) if (holds({ ...user, uid: user.uid ?? "" }) !== true) fail(`${why}`);
    return user;
  };
}

function checkOf(place: string, rule: NonNullable<Rules["claimValidationRules"]>[number], compile: Compile): Read {
  const { claim, requiredValue = "", expression, message } = rule;
  if (claim && !expression && !message) {
    return (claims) => own(claims, claim) === requiredValue || fail(`the claim ${claim} lacks the required value`);
  }
  if (claim || requiredValue || !expression) {
    throw new DocumentFault(place, "takes either claim and requiredValue, or expression and message");
  }
  const holds = compile(`${place}.expression`, expression, "boolean");
  return (claims) => holds(claims) === true || fail(message ?? expression);
}

function readerOf(
  place: string,
  { claim, prefix, expression }: Shaped<typeof MAPPING>,
  compile: Compile,
): Read | undefined {
  if (expression && (claim || prefix !== undefined)) throw new DocumentFault(place, "takes an expression or a claim");
  if (expression) return compile(`${place}.expression`, expression);
  if (claim && prefix === undefined) throw new DocumentFault(`${place}.prefix`, 'is required: write "" for none');
  return claim ? (claims) => own(claims, claim) : undefined;
}

function textOf(what: string, value: unknown): string {
  return typeof value === "string" ? value : fail(`${what} is missing, or is not text`);
}

function textsOf(what: string, value: unknown): string[] {
  return [value ?? []].flat().map((item) => textOf(what, item));
}

function fail(why: string): never {
  throw new Error(why);
}
