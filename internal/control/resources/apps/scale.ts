import type { Scale } from "../../../api/generated/autoscaling-v1.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import type { KubeObject } from "../../../api/object.ts";
import type { ViewSubresource } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { checkObjectMeta } from "../validation/metadata.ts";
import { countColumn } from "./columns.ts";

interface Scalable extends KubeObject {
  spec: { replicas?: number };
  status: { replicas?: number };
}

/** `selectorOf` gives the text form of the selector, by which an autoscaler finds the pods. */
export function scaleSubresource<T extends Scalable>(
  selectorOf: (object: T) => string,
): ViewSubresource<T, Scale & KubeObject> {
  return {
    type: "view",
    read(object) {
      const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
      return {
        kind: "Scale",
        apiVersion: "autoscaling/v1",
        metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
        spec: object.spec.replicas ? { replicas: object.spec.replicas } : {},
        status: { replicas: object.status.replicas ?? 0, selector: selectorOf(object) },
      };
    },
    validate: ({ metadata, spec }) => [
      ...checkObjectMeta("metadata", metadata, { namespaced: true, nameErrors: dnsSubdomainErrors }),
      ...checkNonNegative("spec.replicas", spec.replicas),
    ],
    write(object, { spec }) {
      object.spec.replicas = spec.replicas ?? 0;
    },
    fieldPaths: { "spec.replicas": "spec.replicas" },
    columns: [
      { ...nameColumn, format: undefined },
      countColumn<Scale>("Desired", "How many pods there should be.", ({ spec }) => spec.replicas),
      countColumn<Scale>("Available", "How many pods there are.", ({ status }) => status.replicas),
      ageColumn,
    ],
  };
}
