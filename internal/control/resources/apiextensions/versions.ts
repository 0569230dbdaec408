import { duplicate, type FieldError, invalid, required, tooMany } from "../../../api/field-error.ts";
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionVersion,
  CustomResourceSubresourceScale,
  SelectableField,
} from "../../../api/generated/apiextensions-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import { dns1035LabelErrors, type NameRule } from "../../../api/names.ts";
import { type Schema, someSchema } from "../../../api/openapi-schema.ts";
import { checkRootWithStatus, checkSchema } from "../../apiserver/custom/schema/check-schema.ts";
import { resolveFieldPath } from "../../apiserver/custom/schema/field-path.ts";
import { isExpressible } from "../../apiserver/custom/schema/structural.ts";
import { checkEach, checkName } from "../validation/basics.ts";
import { each, fields, optionalName, present, requiredName, when } from "../validation/combinators.ts";
import { lateRule } from "../validation/late-rules.ts";
import { isShared, type Part, SHARED_NAMES } from "./shared-parts.ts";

type Spec = CustomResourceDefinitionSpec;
type Version = CustomResourceDefinitionVersion;

const MAX_WARNING_BYTES = 256;
const MAX_SELECTABLE_FIELDS = 8;

export function checkVersions(spec: Spec, old: Spec | undefined): FieldError[] {
  const versions = spec.versions ?? [];
  const names = versions.map(({ name }) => name);
  const hasOneStorage = versions.filter(({ storage }) => storage).length === 1;
  const checkPart = (part: Part, check: (path: string, version: Version) => FieldError[]): FieldError[] => {
    if (versions[0] && isShared(versions, part)) return check(`spec.${SHARED_NAMES[part]}`, versions[0]);
    return checkEach("spec.versions", versions, (path, version) => check(`${path}.${part}`, version));
  };
  const isSchemaShared = isShared(versions, "schema");
  const areFieldsShared = isShared(versions, "selectableFields");
  const oldSchemas = new Map(old?.versions?.map(({ name, schema }) => [name, schema?.openAPIV3Schema]));
  return [
    ...when(new Set(names).size < names.length, invalid("spec.versions", names, "must have distinct names")),
    ...when(!hasOneStorage, invalid("spec.versions", names, "must have exactly one version marked as storage version")),
    ...(names[0] ? checkName("spec.version", names[0], dns1035LabelErrors) : []),
    ...checkEach("spec.versions", versions, (path, version) => checkVersion(path, version, spec)),
    ...checkPart("subresources", (path, { subresources }) => checkScale(`${path}.scale`, subresources?.scale)),
    ...checkPart("additionalPrinterColumns", (path, it) => each(checkColumn)(path, it.additionalPrinterColumns)),
    ...checkPart("selectableFields", (path, { schema, selectableFields }) =>
      selectableFields && isSchemaShared !== areFieldsShared
        ? [invalid(path, "", "must be the same in all versions if their schemas are, and differ if those do")]
        : checkSelectableFields(path, selectableFields, schema?.openAPIV3Schema),
    ),
    ...checkPart("schema", (at, version) => {
      const [path, schema] = [`${at}.openAPIV3Schema`, version.schema?.openAPIV3Schema];
      if (schema === undefined) return [];
      const hasStatus = (isSchemaShared ? versions : [version]).some(({ subresources }) => subresources?.status);
      const isUnchanged =
        spec.preserveUnknownFields === old?.preserveUnknownFields && deepEqual(schema, oldSchemas.get(version.name));
      const errors = hasStatus ? checkRootWithStatus(path, schema) : [];
      return isUnchanged
        ? errors
        : [...errors, ...checkSchema(path, schema, { isPruned: !spec.preserveUnknownFields })];
    }),
  ];
}

function checkVersion(path: string, version: Version, { preserveUnknownFields }: Spec): FieldError[] {
  const schema = version.schema?.openAPIV3Schema;
  const missing = when(schema === undefined, required(`${path}.schema.openAPIV3Schema`, "every version needs one"));
  const hasDefaults = preserveUnknownFields && someSchema(schema ?? {}, (inner) => inner.default !== undefined);
  return [
    ...checkName(`${path}.name`, version.name, dns1035LabelErrors),
    ...(version.served && !preserveUnknownFields ? missing : lateRule("schemas", missing)),
    ...when(hasDefaults, invalid("spec.preserveUnknownFields", true, "must be false if a schema has defaults")),
    ...optionalName((text) => warningErrors(text, version))(`${path}.deprecationWarning`, version.deprecationWarning),
  ];
}

function warningErrors(text: string, { deprecated }: Version): string[] {
  if (!deprecated) return ["needs deprecated: true"];
  const isFit = Buffer.byteLength(text) <= MAX_WARNING_BYTES && /^[ \p{L}\p{M}\p{N}\p{P}\p{S}]+$/u.test(text);
  return isFit ? [] : [`must be printable text of 1 to ${MAX_WARNING_BYTES} bytes`];
}

function startsWith(...prefixes: string[]): NameRule {
  const why = `must be a JSON path that starts with ${prefixes.map((prefix) => `"${prefix}"`).join(" or ")}`;
  return (text) => (prefixes.some((prefix) => text.startsWith(prefix)) ? [] : [why]);
}

function among(...allowed: string[]): NameRule {
  return (text) => (allowed.includes(text) ? [] : [`must be one of ${allowed.join(", ")}`]);
}

const checkScale = fields<CustomResourceSubresourceScale>({
  specReplicasPath: requiredName(startsWith(".spec.")),
  statusReplicasPath: requiredName(startsWith(".status.")),
  labelSelectorPath: (path, text) => (text ? checkName(path, text, startsWith(".spec.", ".status.")) : []),
});

function checkColumn(path: string, column: CustomResourceColumnDefinition): FieldError[] {
  const formats = among("byte", "date", "date-time", "double", "float", "int32", "int64", "password");
  return [
    ...present(`${path}.name`, column.name),
    ...requiredName(among("boolean", "date", "integer", "number", "string"))(`${path}.type`, column.type),
    ...optionalName(formats)(`${path}.format`, column.format),
    ...requiredName(startsWith("."))(`${path}.JSONPath`, column.jsonPath),
  ];
}

function checkSelectableFields(path: string, selectable: SelectableField[] | undefined, schema?: Schema): FieldError[] {
  if (selectable === undefined) return [];
  if (schema === undefined) return [invalid(path, "", "needs a schema")];
  if (!isExpressible(schema)) return [];
  const seen = new Set<string>();
  const errors = checkEach(path, selectable, (itemPath, { jsonPath }) => {
    const at = `${itemPath}.jsonPath`;
    if (jsonPath === "") return [required(at)];
    const field = resolveFieldPath(schema, jsonPath, { brackets: false });
    if (field === undefined) return [invalid(at, jsonPath, "must name a field of the schema, as in .spec.color")];
    const isRepeated = seen.has(field.path);
    seen.add(field.path);
    const isScalar = ["string", "boolean", "integer"].includes(field.schema?.type ?? "");
    return [
      ...when(field.names[0] === "metadata", invalid(at, jsonPath, "must name a field outside metadata")),
      ...when(!isScalar, invalid(at, jsonPath, "must name a string, a boolean or an integer")),
      ...when(isRepeated, duplicate(at, jsonPath)),
    ];
  });
  return [...errors, ...when(seen.size > MAX_SELECTABLE_FIELDS, tooMany(path, seen.size, MAX_SELECTABLE_FIELDS))];
}
