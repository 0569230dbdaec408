import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { CustomResourceSubresourceScale } from "../../../api/generated/apiextensions-v1.ts";
import type { Scale } from "../../../api/generated/autoscaling-v1.ts";
import { isRecord, type JsonObject, own, setOwn } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { badRequestError } from "../../../api/status.ts";
import { countColumn } from "../../resources/apps/columns.ts";
import { ageColumn, nameColumn } from "../../resources/tables/common.ts";
import type { ViewSubresource } from "../registry/strategy.ts";
import { isWhole } from "./schema/numbers.ts";

type Paths = CustomResourceSubresourceScale;

const MAX_REPLICAS = 2 ** 31 - 1;
// Stands for replicas that were never set, so that a patch which leaves them so is not taken for a zero.
const UNSET = -(2 ** 31);

export function scaleView(paths: Paths): ViewSubresource<KubeObject, Scale & KubeObject> {
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = paths;
  const readForEdit = (object: KubeObject): Scale & KubeObject => {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    const selector = labelSelectorPath ? valueAt(object, labelSelectorPath) : undefined;
    return {
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: { replicas: countAt(object, specReplicasPath) ?? UNSET },
      status: {
        replicas: countAt(object, statusReplicasPath) ?? 0,
        selector: typeof selector === "string" ? selector : undefined,
      },
    };
  };
  return {
    type: "view",
    readForEdit,
    read(object) {
      const scale = readForEdit(object);
      if (scale.spec.replicas !== UNSET) return scale;
      throw badRequestError(`the spec replicas field "${specReplicasPath}" does not exist`);
    },
    columns: [
      nameColumn,
      countColumn<Scale>("Desired", "How many replicas there should be.", ({ spec }) => spec.replicas),
      countColumn<Scale>("Available", "How many replicas there are.", ({ status }) => status.replicas),
      { ...ageColumn, type: "date" },
    ],
    validate: () => [],
    write(object, { spec: { replicas = 0 } }) {
      if (replicas === UNSET) throw badRequestError(`the spec replicas field "${specReplicasPath}" cannot be empty`);
      setAt(object, specReplicasPath, replicas);
    },
    fieldPaths: { "spec.replicas": specReplicasPath.slice(1) },
  };
}

/** What `/scale` shows must fit a Scale. A write to `/status` answers for its own part alone. */
export function checkScaled(paths: Paths, object: KubeObject, { isStatus }: { isStatus: boolean }): FieldError[] {
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = paths;
  const errors = (isStatus ? [statusReplicasPath] : [specReplicasPath, statusReplicasPath]).flatMap((path) => {
    const count = valueAt(object, path) ?? 0;
    if (!isWhole(count)) return [invalid(path, count, "should be an integer")];
    if (Number(count) < 0) return [invalid(path, count, "should be a non-negative integer")];
    return Number(count) > MAX_REPLICAS
      ? [invalid(path, count, `should be less than or equal to ${MAX_REPLICAS}`)]
      : [];
  });
  const selector = labelSelectorPath ? (valueAt(object, labelSelectorPath) ?? "") : "";
  return typeof selector === "string"
    ? errors
    : [...errors, invalid(labelSelectorPath ?? "", selector, "should be a string")];
}

/** By a path such as `.spec.replicas`. */
export function valueAt(object: object, path: string): unknown {
  return stepsOf(path).reduce<unknown>((value, name) => (isRecord(value) ? own(value, name) : undefined), object);
}

function countAt(object: object, path: string): number | undefined {
  const value = valueAt(object, path);
  return isWhole(value) ? Math.max(UNSET, Math.min(Number(value), MAX_REPLICAS)) : undefined;
}

function setAt(object: object, path: string, value: number): void {
  const steps = stepsOf(path);
  let holder = object as JsonObject;
  for (const name of steps.slice(0, -1)) {
    if (own(holder, name) === undefined) setOwn<unknown>(holder, name, {});
    const next = holder[name];
    if (!isRecord(next)) throw badRequestError(`cannot set ${path}: ${name} is not an object`);
    holder = next;
  }
  setOwn<unknown>(holder, steps.at(-1) ?? "", value);
}

function stepsOf(path: string): string[] {
  return path.slice(1).split(".");
}
