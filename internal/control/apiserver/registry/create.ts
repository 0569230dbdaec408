import { randomUUID } from "node:crypto";
import { conform } from "../../../api/codec/conform.ts";
import type { Typed } from "../../../api/codec/protobuf.ts";
import { clone } from "../../../api/json.ts";
import { dnsSubdomainErrors, generateName, pathSegmentErrors } from "../../../api/names.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { structForKind } from "../../../api/schema.ts";
import { alreadyExistsError, badRequestError, StatusError } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { checkFinalizerDomains, checkObjectMeta } from "../../resources/validation/metadata.ts";
import type { Entry } from "../cache/entry.ts";
import type { ObjectOutcome } from "../request.ts";
import { decodeBody } from "./decode.ts";
import { dropFieldsOfDisabledGates } from "./gated-fields.ts";
import { lensOf } from "./lens.ts";
import { dropRepeatedOwners, settleNamespace } from "./metadata.ts";
import { parseWriteOptions } from "./options.ts";
import { describeWrite, mutateKeepingManagers, trackUpdate } from "./ownership.ts";
import { untilAnswered } from "./pending.ts";
import { admissionRequest, objectOutcome, refuseIfInvalid, type Scope, withReservation } from "./scope.ts";

const MAX_NAME_ATTEMPTS = 8;

export async function handleCreate(base: Scope): Promise<ObjectOutcome> {
  const { request, kind } = base;
  const options = parseWriteOptions(request, "CreateOptions");
  const scope = { ...base, dryRun: options.dryRun };
  const object = await decodeBody(await request.body(), kind, { ...options, warn: scope.warn });
  request.audit?.noteObject(object);
  settleNamespace(scope, object);
  clearServersOwn(object);
  const write = describeWrite(scope, lensOf(scope), options.fieldManager);
  await untilAnswered(() => trackUpdate(write, undefined, object));
  await admitNew(scope, object);
  if (kind.strategy.answer !== undefined) return answer(scope, object);
  if (!scope.dryRun && /^0*[1-9]\d*$/.test(object.metadata.resourceVersion ?? "")) {
    throw badRequestError("resourceVersion should not be set on objects to be created");
  }
  const prefix = object.metadata.name === "" ? object.metadata.generateName : undefined;
  for (let attempt = 1; ; attempt++) {
    const named = prefix ? withName(clone(object), generateName(prefix)) : object;
    const entry = await insert(scope, named);
    if (entry !== undefined) return objectOutcome(scope, 201, await kind.read(entry, scope));
    if (!prefix || attempt === MAX_NAME_ATTEMPTS) throw await takenError(scope, named);
  }
}

/** Clears what only the server may set on a new object. */
export function clearServersOwn(object: KubeObject): void {
  const cleared = {
    uid: "",
    selfLink: undefined,
    creationTimestamp: undefined,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  };
  Object.assign(object.metadata, cleared);
}

/** The first half of a creation: mutating admission. */
export async function admitNew(scope: Scope, object: KubeObject): Promise<void> {
  dropRepeatedOwners(scope, object);
  await mutateKeepingManagers(scope, admissionRequest(scope, "CREATE", { object }), object);
}

/** The second half: validation and the write. Resolves with undefined if the name is taken. */
export async function insert(scope: Scope, object: KubeObject): Promise<Entry | undefined> {
  const { kind } = scope;
  const { strategy } = kind;
  object.metadata.uid = randomUUID();
  object.metadata.creationTimestamp = formatTime(scope.cluster.clock.nowMs());
  return withReservation(await strategy.reserve?.(object, undefined, scope), async () => {
    dropFieldsOfDisabledGates(scope, object);
    await strategy.prepareForCreate?.(object, scope);
    const { namespaced } = kind.resource;
    const { metadata } = object;
    refuseIfInvalid(scope, object, [
      ...checkObjectMeta("metadata", metadata, { namespaced, nameErrors: strategy.nameErrors ?? dnsSubdomainErrors }),
      ...(strategy.allowsBareFinalizers ? [] : checkFinalizerDomains("metadata", metadata)),
      ...((await strategy.validate?.(object, scope)) ?? []),
    ]);
    // Whatever a kind allows, the name is part of a URL and of a key.
    if (pathSegmentErrors(metadata.name).length > 0) {
      refuseIfInvalid(
        scope,
        object,
        checkObjectMeta("metadata", metadata, { namespaced, nameErrors: pathSegmentErrors }),
      );
    }
    for (const warning of strategy.warnings?.(object, undefined) ?? []) scope.warn(warning);
    await scope.admission.validate(admissionRequest(scope, "CREATE", { object }));
    return kind.write(object, undefined, scope);
  });
}

async function answer(scope: Scope, question: KubeObject): Promise<ObjectOutcome> {
  await scope.admission.validate(admissionRequest(scope, "CREATE", { object: question }));
  return answerOutcome(await scope.kind.strategy.answer?.(question, scope));
}

/** For a request that stores no object of its own: the answer in canonical form, or plain success if there is none. */
export function answerOutcome(answer: unknown): ObjectOutcome {
  const object = (answer ?? { kind: "Status", apiVersion: "v1", status: "Success", code: 201 }) as Required<Typed>;
  const struct = structForKind(object.apiVersion, object.kind);
  if (struct === undefined) throw new Error(`an answer has the unknown kind ${object.kind}`);
  const presentation = object.kind === "Status" ? undefined : {};
  return { type: "object", code: 201, object: conform(struct, object), presentation };
}

function withName(object: KubeObject, name: string): KubeObject {
  object.metadata.name = name;
  return object;
}

async function takenError({ kind }: Scope, { metadata }: KubeObject): Promise<StatusError> {
  const error = alreadyExistsError(kind.resource, metadata.name);
  const isGoing = (await kind.storage.peek(keyText(metadata)))?.metadata.deletionTimestamp !== undefined;
  const message = `${isGoing ? "object is being deleted: " : ""}${error.message}`;
  const retryAfterSeconds = metadata.generateName ? 1 : undefined;
  return new StatusError(error.code, error.reason, message, { ...error.details, retryAfterSeconds });
}
