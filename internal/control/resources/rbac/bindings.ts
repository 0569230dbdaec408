import { type FieldError, invalid, notSupported, required } from "../../../api/field-error.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  type ClusterRoleBinding,
  ROLE_BINDINGS,
  type Subject,
} from "../../../api/generated/rbac-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { dnsSubdomainErrors, pathSegmentErrors } from "../../../api/names.ts";
import type { Resource } from "../../../api/object.ts";
import type { Column, Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkOneOf, checkRequired } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { refuseEscalatingBinding } from "./escalation.ts";

const RBAC_GROUP = ROLE_BINDINGS.group;

export const bindingStrategies = [bindingStrategy(ROLE_BINDINGS), bindingStrategy(CLUSTER_ROLE_BINDINGS)];

function bindingStrategy(resource: Resource<ClusterRoleBinding>): Strategy<ClusterRoleBinding> {
  return {
    resource,
    nameErrors: pathSegmentErrors,
    createsOnUpdate: true,
    setDefaults({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects) if (isUserOrGroup(subject)) subject.apiGroup ||= RBAC_GROUP;
    },
    prepareForCreate: (object, context) => refuseEscalatingBinding({ resource, object }, context),
    prepareForUpdate: (object, old, context) => refuseEscalatingBinding({ resource, object, old }, context),
    validate: (binding) => checkBinding(binding, resource.namespaced),
    validateUpdate: (binding, old) => [
      ...checkBinding(binding, resource.namespaced),
      ...when(
        !semanticEqual(binding.roleRef, old.roleRef),
        invalid("roleRef", binding.roleRef, "cannot change roleRef"),
      ),
    ],
    columns: [
      nameColumn,
      {
        name: "Role",
        description: "The role that it grants.",
        cell: ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`,
      },
      ageColumn,
      ...["User", "Group", "ServiceAccount"].map(subjectsColumn),
    ],
  };
}

function checkBinding({ roleRef, subjects }: ClusterRoleBinding, namespaced: boolean): FieldError[] {
  return [
    ...checkOneOf("roleRef.apiGroup", roleRef.apiGroup, [RBAC_GROUP]),
    ...checkOneOf("roleRef.kind", roleRef.kind, namespaced ? ["Role", "ClusterRole"] : ["ClusterRole"]),
    ...checkRequired("roleRef.name", roleRef.name, pathSegmentErrors),
    ...checkEach("subjects", subjects, (path, subject) => checkSubject(path, subject, namespaced)),
  ];
}

function checkSubject(path: string, subject: Subject, namespaced: boolean): FieldError[] {
  const { kind, name, apiGroup = "", namespace } = subject;
  if (kind === "ServiceAccount") {
    return [
      ...checkRequired(`${path}.name`, name, dnsSubdomainErrors),
      ...checkOneOf(`${path}.apiGroup`, apiGroup, [""]),
      ...when(!namespaced && !namespace, required(`${path}.namespace`)),
    ];
  }
  return [
    ...checkRequired(`${path}.name`, name),
    ...(isUserOrGroup(subject)
      ? checkOneOf(`${path}.apiGroup`, apiGroup, [RBAC_GROUP])
      : [notSupported(`${path}.kind`, kind, ["ServiceAccount", "User", "Group"])]),
  ];
}

function isUserOrGroup({ kind }: Subject): boolean {
  return kind === "User" || kind === "Group";
}

function subjectsColumn(kind: string): Column<ClusterRoleBinding> {
  return {
    name: `${kind}s`,
    description: `Its subjects of the kind ${kind}.`,
    wide: true,
    cell: ({ subjects = [] }) =>
      subjects
        .filter((subject) => subject.kind === kind)
        .map(({ name, namespace = "" }) => (kind === "ServiceAccount" ? `${namespace}/${name}` : name))
        .join(", "),
  };
}
