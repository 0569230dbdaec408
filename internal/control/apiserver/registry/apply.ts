import { DecodeError, type Parsed } from "../../../api/codec/decode-error.ts";
import { clone, isRecord, type JsonObject } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { badRequestError, conflictError } from "../../../api/status.ts";
import { apply } from "../fields/apply.ts";
import { checkConfig } from "../fields/check-config.ts";
import { toManagedFields } from "../fields/managers.ts";
import type { Write } from "../fields/write.ts";
import { toObject } from "./decode.ts";
import type { Lens } from "./lens.ts";
import { checkNameMatchesUrl, settleNamespace } from "./metadata.ts";
import type { WriteOptions } from "./options.ts";
import { describeWrite, isSameBesidesManagers, withoutManagers } from "./ownership.ts";
import type { Scope } from "./scope.ts";
import type { Edit } from "./update.ts";

/** Server-side apply, as an edit of whatever the URL shows. */
export function applyEdit(scope: Scope, lens: Lens, body: Parsed, options: WriteOptions): Edit {
  const write = describeWrite(scope, lens, options.fieldManager);
  let config: JsonObject | undefined;
  let asksNoChange = false;
  const isConverted = scope.kind.strategy.storedAs !== undefined;
  if (body.complaints.length > 0 && options.fieldValidation !== "Ignore") {
    const complaint = `error strict decoding patch: ${body.complaints.join(", ")}`;
    if (options.fieldValidation === "Strict") throw badRequestError(complaint);
    scope.warn(complaint);
  }
  return {
    mayCreate: true,
    wanted(shown) {
      // Only now, since the status of an absent object is a 404 whatever is applied to it.
      config ??= readConfig(scope, lens, write, body.value);
      const object = applyTo(shown, config, { write, lens, force: options.force });
      if (shown === undefined && object.metadata.uid) {
        const why = `uid mismatch: the provided object specified uid ${object.metadata.uid}, and no existing object was found`;
        throw conflictError(scope.kind.resource, scope.name, why);
      }
      settleNamespace(scope, object);
      checkNameMatchesUrl(scope, object);
      asksNoChange = isConverted && shown !== undefined && isSameBesidesManagers(object, shown);
      return object;
    },
    // An apply that changes nothing must not change the object by the way of a lossy conversion.
    storedForm(object, old, { object: stored }) {
      if (!asksNoChange || !isSameBesidesManagers(object, old)) return undefined;
      return { ...stored, metadata: { ...stored.metadata, managedFields: object.metadata.managedFields } };
    },
  };
}

function readConfig({ namespace, name }: Scope, { shape }: Lens, write: Write, value: unknown): JsonObject {
  const config = clone(value);
  if (!isRecord(config)) throw badRequestError("error decoding patch: what is applied must be an object");
  const { kind } = shape.resource;
  if (config.apiVersion !== write.apiVersion || config.kind !== kind) {
    throw badRequestError(`invalid object type: set apiVersion to ${write.apiVersion} and kind to ${kind}`);
  }
  if (isRecord(config.metadata) && Array.isArray(config.metadata.managedFields)) {
    throw badRequestError("metadata.managedFields must be nil");
  }
  const problems = checkConfig(write.type, config);
  if (problems.length === 0) return config;
  const detail = problems.length === 1 ? problems.join("") : `errors:\n  ${problems.join("\n  ")}`;
  const subject = `${namespace}/${name}; ${shape.resource.group}/${shape.resource.version}, Kind=${kind}`;
  throw badRequestError(`failed to create typed patch object (${subject}): ${detail}`);
}

function applyTo(
  shown: KubeObject | undefined,
  config: JsonObject,
  { write, lens, force }: { write: Write; lens: Lens; force: boolean },
): KubeObject {
  const live = {
    object: shown ? withoutManagers(shown) : write.blank(),
    managers: shown?.metadata.managedFields ?? [],
  };
  try {
    const { object: value, managers } = apply(write, live, config, { force });
    const object = toObject({ value, complaints: [] }, lens.shape, { fieldValidation: "Ignore", warn: () => {} });
    object.metadata.managedFields = toManagedFields(managers);
    return object;
  } catch (error) {
    throw error instanceof DecodeError ? badRequestError(`the applied object cannot be read: ${error.message}`) : error;
  }
}
