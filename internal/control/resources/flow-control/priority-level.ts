import { type FieldError, forbidden, invalid, notSupported, required } from "../../../api/field-error.ts";
import * as flow from "../../../api/generated/flowcontrol-v1.ts";
import defaults from "../../apiserver/bootstrap/generated/objects.json" with { type: "json" };
import type { Column, Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { between, fields, ifSet, positive, when } from "../validation/combinators.ts";
import { checkMandatory, flowControlRules } from "./shared.ts";

type Level = flow.PriorityLevelConfiguration;

const MAX_QUEUES = 10_000_000;
// A hand of queues is dealt from one hash.
const MAX_HAND_BITS = 60;

export const priorityLevelStrategy: Strategy<Level> = {
  ...flowControlRules(checkPriorityLevel),
  resource: flow.PRIORITY_LEVEL_CONFIGURATIONS,
  setDefaults({ spec: { exempt, limited } }) {
    if (exempt) {
      exempt.nominalConcurrencyShares ??= 0;
      exempt.lendablePercent ??= 0;
    }
    if (!limited) return;
    limited.nominalConcurrencyShares ??= 30;
    limited.lendablePercent ??= 0;
    const { queuing } = limited.limitResponse;
    if (!queuing) return;
    queuing.queues ||= 64;
    queuing.handSize ||= 8;
    queuing.queueLengthLimit ||= 50;
  },
  columns: [
    nameColumn,
    { name: "Type", description: "Whether its requests are limited.", cell: ({ spec }) => spec.type },
    {
      name: "NominalConcurrencyShares",
      description: "Its share of the server.",
      cell: ({ spec }) => spec.limited?.nominalConcurrencyShares ?? "<none>",
    },
    queuingColumn("Queues", "queues", "How many queues it has."),
    queuingColumn("HandSize", "handSize", "How many of them one flow may use."),
    queuingColumn("QueueLengthLimit", "queueLengthLimit", "How many requests may wait in each."),
    ageColumn,
  ],
};

function queuingColumn(name: string, field: keyof flow.QueuingConfiguration, description: string): Column<Level> {
  return { name, description, cell: ({ spec }) => spec.limited?.limitResponse.queuing?.[field] ?? "<none>" };
}

function checkPriorityLevel(level: Level): FieldError[] {
  const { type } = level.spec;
  const isExempt = level.metadata.name === "exempt";
  const why = "must be Exempt for the level named 'exempt', and for no other";
  return [
    ...when(isExempt !== (type === "Exempt"), invalid("spec.type", type, why)),
    ...checkByType(level.spec),
    ...checkMandatory(level, defaults.prioritylevelconfigurations, isExempt ? "exempt" : undefined),
  ];
}

function checkByType({ type, exempt, limited }: Level["spec"]): FieldError[] {
  const why = `the type is ${type}`;
  if (type === "Exempt")
    return [...when(limited, forbidden("spec.limited", why)), ...checkExempt("spec.exempt", exempt)];
  if (type !== "Limited") return [notSupported("spec.type", type, ["Exempt", "Limited"])];
  return [
    ...when(exempt, forbidden("spec.exempt", why)),
    ...(limited ? checkLimited("spec.limited", limited) : [required("spec.limited", why)]),
  ];
}

const SHARE_CHECKS = { nominalConcurrencyShares: checkNonNegative, lendablePercent: between(0, 100) };
const checkExempt = fields<flow.ExemptPriorityLevelConfiguration>(SHARE_CHECKS);
const checkLimited = fields<flow.LimitedPriorityLevelConfiguration>({
  ...SHARE_CHECKS,
  borrowingLimitPercent: checkNonNegative,
  limitResponse(path, { type, queuing }) {
    const at = `${path}.queuing`;
    if (type === "Reject") return when(queuing, forbidden(at, "the type is Reject"));
    if (type !== "Queue") return [notSupported(`${path}.type`, type, ["Queue", "Reject"])];
    return queuing ? checkQueuing(at, queuing) : [required(at, "the type is Queue")];
  },
});

const checkQueuing = ifSet<flow.QueuingConfiguration>(
  fields({ queueLengthLimit: positive, queues: between(1, MAX_QUEUES), handSize: positive }),
  (path, { queues, handSize }) =>
    when(
      handSize > queues || Math.log2(queues) * handSize > MAX_HAND_BITS,
      invalid(`${path}.handSize`, handSize, `must be at most \`queues\`, and at most ${MAX_HAND_BITS} / log2(queues)`),
    ),
);
