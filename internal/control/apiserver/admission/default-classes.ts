import { PERSISTENT_VOLUME_CLAIMS } from "../../../api/generated/core-v1.ts";
import { INGRESS_CLASSES, INGRESSES } from "../../../api/generated/networking-v1.ts";
import { STORAGE_CLASSES } from "../../../api/generated/storage-v1.ts";
import { compareBytes, own } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { storageClassOf } from "../../../api/storage-class.ts";
import { type AdmissionPlugin, createdObject } from "./plugin.ts";

export const defaultStorageClass: AdmissionPlugin = {
  name: "DefaultStorageClass",
  mutate(request) {
    const claim = createdObject(request, PERSISTENT_VOLUME_CLAIMS);
    if (claim === undefined || storageClassOf(claim) !== undefined) return;
    claim.spec.storageClassName = newestDefault(request.cluster.cached(STORAGE_CLASSES).list(), [
      "storageclass.kubernetes.io/is-default-class",
      "storageclass.beta.kubernetes.io/is-default-class",
    ]);
  },
};

export const defaultIngressClass: AdmissionPlugin = {
  name: "DefaultIngressClass",
  mutate(request) {
    const ingress = createdObject(request, INGRESSES);
    if (ingress === undefined || own(ingress.metadata.annotations, "kubernetes.io/ingress.class") !== undefined) return;
    ingress.spec.ingressClassName ??= newestDefault(request.cluster.cached(INGRESS_CLASSES).list(), [
      "ingressclass.kubernetes.io/is-default-class",
    ]);
  },
};

/** The classes come in order of name, which settles a tie. */
function newestDefault(classes: KubeObject[], marks: string[]): string | undefined {
  return classes
    .map(({ metadata }) => metadata)
    .filter(({ annotations }) => marks.some((mark) => own(annotations, mark) === "true"))
    .sort((a, b) => compareBytes(b.creationTimestamp, a.creationTimestamp))[0]?.name;
}
