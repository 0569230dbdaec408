import { dnsLabelErrors, dnsSubdomainErrors } from "../../api/names.ts";
import { BOOL, boxedType, type CelType, STRING } from "../types.ts";
import { Boxed, fail } from "../values/values.ts";
import {
  type AccessDecision,
  type Asking,
  AUTHORIZER,
  RESOURCE_CHECK,
  type ResourceQuestion,
} from "./authorizer-values.ts";
import { type Costs, method, type Overload } from "./overload.ts";

const PATH_CHECK = boxedType<Asking<{ path: string }>>("kubernetes.authorization.PathCheck");
const GROUP_CHECK = boxedType<Asking<{ group: string }>>("kubernetes.authorization.GroupCheck");
const DECISION = boxedType<AccessDecision>("kubernetes.authorization.Decision");

// Two checks fit in one expression's budget, and three do not.
const CHECK_COST = 350_000;
const CHECKING: Costs = { cost: () => CHECK_COST, estimate: () => ({ cost: CHECK_COST }) };

/** Each requirement takes at least two characters, and is priced as a list and an object. */
const selectorCost = (length: number) => 10 + Math.ceil(length * 0.1) + Math.ceil(length * 0.5) * 50;
const SELECTING: Costs = {
  cost: (_, selector) => selectorCost(String(selector).length),
  estimate: (_, selector) => ({ cost: selectorCost(selector.size.max) }),
};

export const AUTHORIZER_FUNCTIONS: Overload[] = [
  method("serviceAccount", [AUTHORIZER, STRING, STRING], AUTHORIZER, ({ content }, namespace, name) => {
    if (dnsSubdomainErrors(name).length > 0) fail("Invalid service account name");
    if (dnsLabelErrors(namespace).length > 0) fail("Invalid service account namespace");
    return new Boxed(AUTHORIZER.name, { ...content, serviceAccount: { namespace, name } });
  }),
  method("path", [AUTHORIZER, STRING], PATH_CHECK, (from, path) =>
    about(PATH_CHECK, from, { path: filled(path, "path") }),
  ),
  method("group", [AUTHORIZER, STRING], GROUP_CHECK, (from, group) => about(GROUP_CHECK, from, { group })),
  method("resource", [GROUP_CHECK, STRING], RESOURCE_CHECK, (from, resource) =>
    about(RESOURCE_CHECK, from, { ...from.content.subject, resource: filled(resource, "resource") }),
  ),
  ...["subresource", "namespace", "name", "fieldSelector", "labelSelector"].map((part) =>
    method(
      part,
      [RESOURCE_CHECK, STRING],
      RESOURCE_CHECK,
      (from, text) => about(RESOURCE_CHECK, from, { ...from.content.subject, [part]: text }),
      part.endsWith("Selector") ? SELECTING : {},
    ),
  ),
  method("check", [PATH_CHECK, STRING], DECISION, (from, verb) => check(from, filled(verb, "verb")), CHECKING),
  method("check", [RESOURCE_CHECK, STRING], DECISION, check, CHECKING),
  method("allowed", [DECISION], BOOL, ({ content }) => content.allowed),
  method("reason", [DECISION], STRING, ({ content }) => content.reason ?? ""),
  method("errored", [DECISION], BOOL, ({ content }) => content.error !== undefined),
  method("error", [DECISION], STRING, ({ content }) => content.error ?? ""),
];

function about<T>(type: CelType<Boxed<Asking<T>>>, from: Boxed<Asking>, subject: T): Boxed<Asking<T>> {
  return new Boxed(type.name, { ...from.content, subject });
}

function filled(text: string, what: string): string {
  return text.trim() === "" ? fail(`${what} must not be empty`) : text;
}

function check({ content }: Boxed<Asking<{ path: string } | ResourceQuestion>>, verb: string): Boxed<AccessDecision> {
  const { decide, serviceAccount, subject } = content;
  return new Boxed(DECISION.name, decide({ ...subject, verb, serviceAccount }));
}
