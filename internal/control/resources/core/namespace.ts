import { type FieldError, invalid } from "../../../api/field-error.ts";
import { NAMESPACES, type Namespace } from "../../../api/generated/core-v1.ts";
import { clone } from "../../../api/json.ts";
import { dnsLabelErrors, type NameRule, qualifiedNameErrors } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkName } from "../validation/basics.ts";

const CONTENT_FINALIZER = "kubernetes";
const STANDARD_FINALIZERS = [CONTENT_FINALIZER, "orphan", "foregroundDeletion"];

export const namespaceStrategy: Strategy<Namespace> = {
  resource: NAMESPACES,
  nameErrors: dnsLabelErrors,
  setDefaults(namespace) {
    labelWithName(namespace);
    namespace.status.phase ||= "Active";
  },
  prepareForCreate(namespace) {
    // A generated name is known only now.
    labelWithName(namespace);
    namespace.status = { phase: "Active" };
    const { finalizers = [] } = namespace.spec;
    if (!finalizers.includes(CONTENT_FINALIZER)) namespace.spec.finalizers = [...finalizers, CONTENT_FINALIZER];
  },
  validate: ({ spec }) => (spec.finalizers ?? []).flatMap((name) => checkFinalizer("spec.finalizers", name)),
  prepareForUpdate(namespace, old) {
    namespace.spec = clone(old.spec);
    namespace.status = clone(old.status);
  },
  ignoredFields: ["status"],
  selectableFields: { "status.phase": ({ status }) => status.phase ?? "" },
  columns: [
    nameColumn,
    { name: "Status", description: "Whether it is in use or being emptied.", cell: ({ status }) => status.phase ?? "" },
    ageColumn,
  ],
  deletion: {
    isHeld: ({ spec }) => (spec.finalizers ?? []).length > 0,
    markTerminating({ status }) {
      status.phase = "Terminating";
    },
    returnsObject: true,
  },
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(namespace, old) {
        namespace.spec = clone(old.spec);
      },
      validateUpdate: checkPhase,
      ignoredFields: ["spec"],
    },
    finalize: {
      type: "part",
      prepareForUpdate(namespace, old) {
        namespace.status = clone(old.status);
      },
      validateUpdate: ({ spec }) => checkEach("spec.finalizers", spec.finalizers, checkFinalizer),
      ignoredFields: ["status"],
    },
  },
};

function labelWithName({ metadata }: Namespace): void {
  if (metadata.name) metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
}

const finalizerErrors: NameRule = (name) => [
  ...qualifiedNameErrors(name),
  ...(name.includes("/") || STANDARD_FINALIZERS.includes(name) ? [] : ["must have a domain, as in 'example.com/name'"]),
];

function checkFinalizer(path: string, name: string): FieldError[] {
  return checkName(path, name, finalizerErrors);
}

function checkPhase({ metadata, status }: Namespace): FieldError[] {
  const [expected, when] = metadata.deletionTimestamp ? ["Terminating", "once"] : ["Active", "until"];
  if (status.phase === expected) return [];
  return [invalid("status.Phase", status.phase, `must be ${expected} ${when} the namespace is deleted`)];
}
