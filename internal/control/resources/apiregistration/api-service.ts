import { findCondition } from "../../../api/conditions.ts";
import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import { API_SERVICES, type APIService, type APIServiceSpec } from "../../../api/generated/apiregistration-v1.ts";
import { clone } from "../../../api/json.ts";
import { dns1035LabelErrors, dnsSubdomainErrors, pathSegmentErrors } from "../../../api/names.ts";
import { isRemote } from "../../apiserver/aggregation/api-services.ts";
import { jsonFormat } from "../../apiserver/cache/stored-format.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkName, checkOneOf, checkRange, checkRequired } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkFixedName } from "../validation/fixed-name.ts";
import { checkPortNumber } from "../validation/ports.ts";
import { localStatus } from "./local.ts";

const NOT_PROXIED = "proa does not act on an APIService that gives a built-in version a service: it serves that itself";

export const apiServiceStrategy: Strategy<APIService> = {
  resource: API_SERVICES,
  storedFormat: jsonFormat(API_SERVICES),
  nameErrors: pathSegmentErrors,
  allowsBareFinalizers: true,
  requiresResourceVersion: true,
  setDefaults({ spec }) {
    if (spec.service !== undefined) spec.service.port ??= 443;
  },
  prepareForCreate(apiService, { cluster }) {
    apiService.status = apiService.spec.service === undefined ? localStatus(cluster.clock.nowMs()) : {};
  },
  validate: checkApiService,
  prepareForUpdate(apiService, old) {
    apiService.status = clone(old.status);
  },
  validateUpdate: checkApiService,
  warnings: (apiService) => (apiService.spec.service === undefined || isRemote(apiService) ? [] : [NOT_PROXIED]),
  ignoredFields: ["status"],
  columns: [
    nameColumn,
    {
      name: "Service",
      description: "The Service that serves it, or Local for this server.",
      cell: ({ spec: { service } }) => (service ? `${service.namespace ?? ""}/${service.name ?? ""}` : "Local"),
    },
    { name: "Available", description: "Whether it answers, or why not.", cell: availability },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(apiService, old) {
        const { labels, annotations, finalizers, ownerReferences } = clone(old.metadata);
        apiService.metadata = { ...apiService.metadata, labels, annotations, finalizers, ownerReferences };
        apiService.spec = clone(old.spec);
      },
      validateUpdate: ({ status }) =>
        checkEach("status.conditions", status.conditions, (path, condition) =>
          checkOneOf(`${path}.status`, condition.status, ["True", "False", "Unknown"]),
        ),
      ignoredFields: ["metadata", "spec"],
    },
  },
};

function checkApiService({ metadata, spec }: APIService): FieldError[] {
  const { group = "", version = "" } = spec;
  return [
    ...checkFixedName(metadata, `${version}.${group}`, "spec.version and spec.group"),
    ...when(group === "" && version !== "v1", required("spec.group", "only the core API, v1, has no group")),
    ...(group === "" ? [] : checkName("spec.group", group, dnsSubdomainErrors)),
    ...checkName("spec.version", version, dns1035LabelErrors),
    ...checkRange("spec.groupPriorityMinimum", spec.groupPriorityMinimum, 1, 20_000),
    ...checkRange("spec.versionPriority", spec.versionPriority, 1, 1000),
    ...checkBackend(spec),
  ];
}

function checkBackend({ service, caBundle, insecureSkipTLSVerify }: APIServiceSpec): FieldError[] {
  const unverified = (why: string): FieldError => invalid("spec.insecureSkipTLSVerify", true, why);
  if (service === undefined) {
    const why = "needs spec.service";
    return [
      ...when(caBundle, invalid("spec.caBundle", undefined, why)),
      ...when(insecureSkipTLSVerify, unverified(why)),
    ];
  }
  return [
    ...checkRequired("spec.service.namespace", service.namespace),
    ...checkRequired("spec.service.name", service.name),
    ...checkPortNumber("spec.service.port", service.port),
    ...when(insecureSkipTLSVerify && caBundle, unverified("cannot be combined with caBundle")),
  ];
}

function availability({ status }: APIService): string {
  const available = findCondition(status.conditions, "Available");
  if (available === undefined) return "Unknown";
  return available.status !== "True" && available.reason
    ? `${available.status} (${available.reason})`
    : available.status;
}
