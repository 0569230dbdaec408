import { SERVICES } from "../../../api/generated/core-v1.ts";
import { type AdmissionPlugin, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";

/** Whoever may set `externalIPs` can take the cluster's traffic to any address. Those already set may stay. */
export const denyServiceExternalIps: AdmissionPlugin = {
  name: "DenyServiceExternalIPs",
  validate(request) {
    if (!isFor(request, SERVICES)) return;
    const had = new Set(request.old?.spec.externalIPs);
    if (request.object?.spec.externalIPs?.some((address) => !had.has(address))) {
      throw refusal(request, "this cluster allows no new addresses in spec.externalIPs");
    }
  },
};
