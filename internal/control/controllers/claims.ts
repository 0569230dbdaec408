import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PODS } from "../../api/generated/core-v1.ts";
import { RESOURCE_CLAIMS } from "../../api/generated/resource-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../api/generated/storage-v1.ts";
import type { ControllerTable } from "./context.ts";
import { first, onAny, onFirst, together } from "./lazy.ts";

/** The controllers that get pods their volumes and devices. */
export const CLAIM_CONTROLLERS: ControllerTable = {
  "persistentvolume-binder-controller": {
    account: "persistent-volume-binder",
    run: onAny(
      [first(PERSISTENT_VOLUME_CLAIMS), first(PERSISTENT_VOLUMES)],
      async () => (await import("./volume-binder/controller.ts")).runVolumeBinder,
    ),
  },
  "persistentvolume-attach-detach-controller": {
    account: "attachdetach-controller",
    run: onAny(
      [first(PERSISTENT_VOLUMES, ({ spec }) => spec.csi !== undefined), first(VOLUME_ATTACHMENTS)],
      async () => (await import("./attach-detach/controller.ts")).runAttachDetach,
    ),
  },
  "persistentvolume-expander-controller": {
    account: "expand-controller",
    run: onFirst(PERSISTENT_VOLUME_CLAIMS, async () => (await import("./volume-expansion.ts")).runVolumeExpansion),
  },
  "ephemeral-volume-controller": {
    account: "ephemeral-volume-controller",
    run: onAny(
      [first(PODS, ({ spec }) => spec.volumes?.some(({ ephemeral }) => ephemeral) === true)],
      async () => (await import("./ephemeral-volumes.ts")).runEphemeralVolumes,
    ),
  },
  "resourceclaim-controller": {
    account: "resource-claim-controller",
    run: together(
      onAny(
        [first(PODS, ({ spec }) => spec.resourceClaims !== undefined)],
        async () => (await import("./device-claims/pods.ts")).runPodClaims,
      ),
      onFirst(RESOURCE_CLAIMS, async () => (await import("./device-claims/release.ts")).runClaimRelease),
    ),
  },
};
