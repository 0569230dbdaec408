import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { FlowSchema, PriorityLevelConfiguration } from "../../../api/generated/flowcontrol-v1.ts";
import { clone, semanticEqual } from "../../../api/json.ts";
import { parseObjects } from "../../apiserver/bootstrap/default-set.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { checkEach, uniqueness } from "../validation/basics.ts";
import { present, when } from "../validation/combinators.ts";

type FlowControlObject = FlowSchema | PriorityLevelConfiguration;

const MANDATORY_NAMES = ["exempt", "catch-all"];

/** What the strategies of both kinds have in common. */
export function flowControlRules<T extends FlowControlObject>(validate: (object: T) => FieldError[]) {
  return {
    prepareForCreate(object) {
      object.status = {};
      startGeneration(object);
    },
    prepareForUpdate(object, old) {
      object.status = clone(old.status);
      countSpecChange(object, old);
    },
    validate,
    validateUpdate: validate,
    ignoredFields: ["status"],
    subresources: {
      status: {
        type: "part",
        prepareForUpdate(object, old) {
          object.spec = clone(old.spec);
          object.metadata = { ...clone(old.metadata), managedFields: object.metadata.managedFields };
        },
        validateUpdate({ status }) {
          const unique = uniqueness();
          return checkEach("status.conditions", status.conditions, (path, { type = "" }) => [
            ...unique(`${path}.type`, type),
            ...present(`${path}.type`, type),
          ]);
        },
        ignoredFields: ["metadata", "spec"],
      },
    },
  } satisfies Partial<Strategy<T>>;
}

/** Two objects of each kind must stay as `defaults`, the bootstrap's, has them: but for the field `free`. */
export function checkMandatory({ metadata, spec }: FlowControlObject, defaults: string[], free?: string): FieldError[] {
  if (!MANDATORY_NAMES.includes(metadata.name)) return [];
  const fixed = parseObjects<FlowControlObject>(defaults, {}).find((it) => it.metadata.name === metadata.name);
  const blank = free === undefined ? {} : { [free]: undefined };
  const isSame = semanticEqual({ ...spec, ...blank }, { ...fixed?.spec, ...blank });
  return when(!isSame, invalid("spec", undefined, `the spec of '${metadata.name}' is fixed: use another name`));
}
