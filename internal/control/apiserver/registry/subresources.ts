import { clone } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { badRequestError } from "../../../api/status.ts";
import type { ObjectOutcome, Outcome } from "../request.ts";
import { answerOutcome } from "./create.ts";
import { decodeBody } from "./decode.ts";
import { deleteNamed } from "./delete.ts";
import { subresourceShape } from "./lens.ts";
import { settleNamespace } from "./metadata.ts";
import { parseWriteOptions, validateDeleteOptions } from "./options.ts";
import { describeWrite, trackUpdate, withoutManagers } from "./ownership.ts";
import { admissionRequest, readNamed, type Scope } from "./scope.ts";
import type { ActionSubresource, ConnectSubresource, Target } from "./strategy.ts";

export async function handleAction(base: Scope, action: ActionSubresource<KubeObject>): Promise<ObjectOutcome> {
  const options = parseWriteOptions(base.request, "CreateOptions");
  const scope = { ...base, dryRun: options.dryRun };
  const shape = {
    ...subresourceShape(scope),
    setDefaults: action.setDefaults,
    formerApiVersion: action.formerApiVersion,
  };
  const object = await decodeBody(await scope.request.body(), shape, { ...options, warn: scope.warn });
  scope.request.audit?.noteObject(object);
  settleNamespace(scope, object);
  trackUpdate(describeWrite(scope, { shape, rules: {} }, options.fieldManager), undefined, object);
  const admitted = admissionRequest(scope, "CREATE", { object });
  await scope.admission.mutate(admitted);
  await scope.admission.validate(admitted);
  return answerOutcome(await action.create(object, targetOf(scope), scope));
}

export async function handleConnect(base: Scope, subresource: ConnectSubresource<KubeObject>): Promise<Outcome> {
  const connection = base.request.connection?.();
  if (connection === undefined)
    throw badRequestError(`${base.subresource} is a stream, and needs a connection over HTTP`);
  const scope = { ...base, name: subresource.objectName?.(base.name) ?? base.name };
  const admitted = admissionRequest(scope, "CONNECT", { connection });
  // Reading a log is a plain GET upstream, which no plugin sees.
  if (scope.subresource !== "log") {
    await scope.admission.mutate(admitted);
    await scope.admission.validate(admitted);
  }
  const object = scope.kind.objectOf(await readNamed(scope));
  return { type: "connected", response: await subresource.connect(object, connection, scope) };
}

export function targetOf(scope: Scope): Target<KubeObject> {
  const { kind, namespace, name } = scope;
  return {
    key: { namespace: namespace || undefined, name },
    get: async () => kind.objectOf(await readNamed(scope)),
    async modify(change) {
      for (;;) {
        const entry = await readNamed(scope);
        const old = kind.objectOf(entry);
        const object = clone(withoutManagers(old));
        object.metadata.managedFields = old.metadata.managedFields;
        change(object);
        const written = await kind.storage.write(kind.toStored(object), entry, scope);
        if (written !== undefined) return kind.objectOf(written);
      }
    },
    async delete(options) {
      validateDeleteOptions(options);
      const dryRun = scope.dryRun || (options.dryRun ?? []).length > 0;
      await deleteNamed({ ...scope, dryRun }, options, { admit: false });
    },
  };
}
