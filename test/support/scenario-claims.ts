import { expect } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PODS } from "../../internal/api/generated/core-v1.ts";
import {
  DEVICE_CLASSES,
  RESOURCE_CLAIM_TEMPLATES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
} from "../../internal/api/generated/resource-v1.ts";
import { STORAGE_CLASSES } from "../../internal/api/generated/storage-v1.ts";
import { authenticatedUser } from "../../internal/api/user.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { runScheduler } from "../../internal/control/scheduler/scheduler.ts";
import { DEFAULT_SETTINGS } from "../../internal/control/scheduler/settings.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { startPart } from "./running.ts";
import { podOf, type Scenario } from "./scenario.ts";
import type { ClientFor } from "./scenario-controllers.ts";
import { ZONE } from "./simulated-storage.ts";

export const [CLAIMS, VOLUMES] = [PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES];
export const DELAYED = { volumeBindingMode: "WaitForFirstConsumer" };

/** Runs proa's scheduler, under upstream's user and with a short back-off, until disposal. */
export function startScheduler(clientFor: ClientFor, settings = {}) {
  const client = clientFor(authenticatedUser("system:kube-scheduler"));
  const quick = { ...DEFAULT_SETTINGS, backoff: { initialMs: 50, maxMs: 500 }, ...settings };
  return startPart((signal) =>
    runScheduler({ client, clock: systemClock, log: silentLogger, settings: quick }, signal),
  );
}

/**
 * Short ways to make claims and what serves them. The scenario's namespace names its StorageClass, its DeviceClass and
 * its device driver, and starts the names of its volumes, so that scenarios keep out of each other's way.
 */
export class Claims {
  readonly s: Scenario;
  readonly name: string;
  readonly deviceDriver: string;

  constructor(scenario: Scenario) {
    this.s = scenario;
    this.name = scenario.namespace;
    this.deviceDriver = `${this.name}.proa.example`;
  }

  global(name) {
    return `${this.name}-${name}`;
  }

  addClass(fields = {}) {
    return this.s.create(STORAGE_CLASSES, this.name, { provisioner: "kubernetes.io/no-provisioner", ...fields });
  }

  /** Returns once the binder has seen it. */
  async addVolume(name, { size = "1Gi", metadata = {}, ...spec } = {}) {
    const source = spec.csi ? {} : { hostPath: { path: "/data" } };
    const defaults = { accessModes: ["ReadWriteOnce"], storageClassName: this.name, capacity: { storage: size } };
    await this.s.create(VOLUMES, this.global(name), { metadata, spec: { ...defaults, ...source, ...spec } });
    await this.s.until(VOLUMES, this.global(name), { status: { phase: expect.not.stringMatching("Pending") } });
  }

  claimSpec({ size = "1Gi", ...spec } = {}) {
    const resources = { requests: { storage: size } };
    return { accessModes: ["ReadWriteOnce"], storageClassName: this.name, resources, ...spec };
  }

  addClaim(name, spec = {}) {
    return this.s.create(CLAIMS, name, { spec: this.claimSpec(spec) });
  }

  /** Waits for the claim to be bound, and gives its volume's name less the prefix. */
  async volumeOf(claim) {
    const { spec } = await this.s.until(CLAIMS, claim, { status: { phase: "Bound" } });
    return spec.volumeName.replace(`${this.name}-`, "");
  }

  untilPhase(volume, phase) {
    return this.s.until(VOLUMES, volume.startsWith("pvc-") ? volume : this.global(volume), { status: { phase } });
  }

  /** `claims` and `devices` name the two kinds of claim. `on` is a zone, and so a node. */
  addPod(name, { claims = [], devices = [], on = undefined, metadata = {}, ...spec } = {}) {
    const volumes = claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } }));
    const resourceClaims = devices.map((claim) => ({ name: claim, resourceClaimName: claim }));
    const all = { volumes, resourceClaims, nodeSelector: on && { [ZONE]: on }, ...spec };
    return this.s.create(PODS, name, podOf("one", { metadata, spec: all }));
  }

  async nodeOf(pod) {
    const look = async () => {
      const { spec, status } = await this.s.get(PODS, pod);
      return spec.nodeName ?? `waiting: ${findCondition(status.conditions, "PodScheduled")?.message}`;
    };
    await expect.poll(look).not.toMatch(/^waiting: /);
    return await look();
  }

  async removePod(pod) {
    await this.s.delete(PODS, pod);
    await this.s.untilGone(PODS, pod);
  }

  untilRefused(pod, why) {
    return this.s.untilCondition(PODS, pod, "PodScheduled", { status: "False", message: expect.stringContaining(why) });
  }

  addDeviceClass(spec = {}) {
    const selectors = [{ cel: { expression: `device.driver == "${this.deviceDriver}"` } }];
    return this.s.create(DEVICE_CLASSES, this.name, { spec: { selectors, ...spec } });
  }

  /** `devices` has each one's attributes and capacity, by name. */
  addSlice(name, devices, spec = {}) {
    return this.s.create(RESOURCE_SLICES, this.global(name), {
      spec: {
        driver: this.deviceDriver,
        pool: { name, generation: 1, resourceSliceCount: 1 },
        devices: Object.entries(devices).map(([device, fields]) => ({ name: device, ...fields })),
        ...spec,
      },
    });
  }

  request(name, { where = undefined, ...fields } = {}) {
    return {
      name,
      exactly: { deviceClassName: this.name, selectors: where && [{ cel: { expression: where } }], ...fields },
    };
  }

  addDeviceClaim(name, requests = [this.request("one")], rest = {}) {
    return this.s.create(RESOURCE_CLAIMS, name, { spec: { devices: { requests, ...rest } } });
  }

  addTemplate(name, metadata = {}) {
    const spec = { metadata, spec: { devices: { requests: [this.request("one")] } } };
    return this.s.create(RESOURCE_CLAIM_TEMPLATES, name, { spec });
  }

  /** Waits for the allocation, and gives it as `request=device` in order. */
  async devicesOf(claim) {
    const { status } = await this.s.until(RESOURCE_CLAIMS, claim, { status: { allocation: {} } });
    return status.allocation.devices.results.map(({ request, device }) => `${request}=${device}`).join(" ");
  }
}

/** The most objects that held one thing at any one moment, from a record of changes. */
export function mostAtOnce(changes, thingsOf) {
  const held = new Map();
  let most = 0;
  for (const { type, object } of changes) {
    held.set(object.metadata.uid, type === "DELETED" ? [] : thingsOf(object));
    const groups = Map.groupBy([...held.values()].flat(), (thing) => thing);
    most = Math.max(most, ...groups.values().map(({ length }) => length));
  }
  return most;
}

export function devicesHeldBy({ status }) {
  return (status.allocation?.devices.results ?? []).map(({ pool, device }) => `${pool}/${device}`);
}
