import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { CustomResourceDefinitionVersion } from "../../../api/generated/apiextensions-v1.ts";
import { clone, deepEqual, type JsonObject } from "../../../api/json.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { startGeneration } from "../../resources/networking/generation.ts";
import { when } from "../../resources/validation/combinators.ts";
import { checkFinalizerDomains } from "../../resources/validation/metadata.ts";
import type { RequestContext } from "../cluster.ts";
import { withoutManagers } from "../registry/ownership.ts";
import type { PartSubresource, Strategy } from "../registry/strategy.ts";
import { printerColumns } from "./columns.ts";
import type { Definition } from "./definition.ts";
import { checkScaled, scaleView, valueAt } from "./scale.ts";

type Custom = KubeObject & { status?: unknown };
type Version = CustomResourceDefinitionVersion;

/** One version of a custom kind. Nothing here reads the schema before a request needs it. */
export function customStrategy(definition: Definition, version: Version, resource: Resource<Custom>): Strategy<Custom> {
  const { status, scale } = version.subresources ?? {};
  const checker =
    (isStatus: boolean) =>
    async (object: Custom, old: Custom | undefined, { warn }: RequestContext): Promise<FieldError[]> => {
      const { checkCustomResource } = await import("./validation.ts");
      return [
        ...when(object.kind !== resource.kind, invalid("kind", object.kind, `must be ${resource.kind}`)),
        ...(scale === undefined ? [] : checkScaled(scale, object, { isStatus })),
        ...(await checkCustomResource(definition.schemaOf(version.name).root, { object, old, isStatus, warn })),
      ];
    };
  const check = checker(false);
  const statusPart: PartSubresource<Custom> = {
    type: "part",
    prepareForUpdate: keepAllButStatus,
    validateUpdate: checker(true),
    ignoredFields: ["spec"],
  };
  return {
    resource,
    allowsBareFinalizers: true,
    allowsAnyPrefixOnUpdate: true,
    requiresResourceVersion: true,
    deprecation: version.deprecated ? definition.deprecationOf(version) : undefined,
    setDefaults: (object) => definition.schemaOf(version.name).setDefaults(object),
    prepareForCreate(object) {
      definition.refuseIfTerminating(object);
      if (status !== undefined) delete object.status;
      startGeneration(object);
    },
    validate: (object, context) => check(object, undefined, context),
    prepareForUpdate(object, old) {
      if (status !== undefined) setStatus(object, clone(old.status));
      const isSame = deepEqual({ ...object, metadata: undefined }, { ...old, metadata: undefined });
      if (!isSame) object.metadata.generation = (old.metadata.generation ?? 0) + 1;
    },
    validateUpdate: check,
    warnings: warnOfBareFinalizers,
    ignoredFields: status && ["status"],
    selectableFields:
      version.selectableFields &&
      Object.fromEntries(
        version.selectableFields.map(({ jsonPath }) => [
          jsonPath.slice(1),
          (object: Custom) => String(valueAt(object, jsonPath) ?? ""),
        ]),
      ),
    columns: printerColumns(version.additionalPrinterColumns),
    subresources: { ...(status && { status: statusPart }), ...(scale && { scale: scaleView(scale) }) },
  };
}

function keepAllButStatus(object: Custom, old: Custom): void {
  const { status, metadata } = object;
  const fields = object as unknown as JsonObject;
  for (const name of Object.keys(fields)) delete fields[name];
  Object.defineProperties(object, Object.getOwnPropertyDescriptors(clone(withoutManagers(old))));
  object.metadata.managedFields = metadata.managedFields;
  setStatus(object, status);
}

function setStatus(object: Custom, status: unknown): void {
  if (status === undefined) delete object.status;
  else object.status = status;
}

function warnOfBareFinalizers({ metadata }: Custom, old: Custom | undefined): string[] {
  const finalizers = metadata.finalizers?.filter((name) => !old?.metadata.finalizers?.includes(name));
  return checkFinalizerDomains("metadata", { finalizers }).map(
    ({ value }) => `metadata.finalizers: "${value}": a name with a domain, as in example.com/cleanup, cannot clash`,
  );
}
