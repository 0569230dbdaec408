import { join } from "node:path";
import type { Container, Pod, PodResourceClaim } from "../../api/generated/core-v1.ts";
import { RESOURCE_CLAIMS } from "../../api/generated/resource-v1.ts";
import { own } from "../../api/json.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { VersionResponse } from "../../grpc/generated/cri.ts";
import type { Device } from "../../grpc/generated/dra.ts";
import { listNames } from "../host/directories.ts";
import { Locks } from "../host/locks.ts";
import { isPodUid, PODS_DIRECTORY, podDirectory } from "../host/paths.ts";
import { cdiDevicesOf, checkCdi, type HeldClaim, planHold, resourceClaimNameOf } from "./claim-plan.ts";
import { DraDrivers, type DraDriversDeps } from "./dra-drivers.ts";

export interface ResourceClaimsDeps extends DraDriversDeps {
  runtime: { version: VersionResponse };
}

const CALL_TIMEOUT_MS = 45_000;

/**
 * Has drivers prepare the pods' ResourceClaims. A claim is noted in the pod's directory before its drivers are called,
 * and until they have unprepared it. One pod's calls must not overlap.
 */
export class ResourceClaims {
  readonly drivers: DraDrivers;
  readonly #deps: ResourceClaimsDeps;
  /** A pod's end cancels no call, since the driver might go on while its work is undone. */
  readonly #callOptions: { signal: AbortSignal; timeoutMs: number };
  readonly #byPod = new Map<string, HeldClaim[]>();
  readonly #locks = new Locks();

  constructor(deps: ResourceClaimsDeps, signal: AbortSignal) {
    this.drivers = new DraDrivers(deps);
    this.#deps = deps;
    this.#callOptions = { signal, timeoutMs: CALL_TIMEOUT_MS };
  }

  /** Before all else. */
  async load(): Promise<void> {
    const reads = (await listNames(PODS_DIRECTORY)).filter(isPodUid).map(async (uid) => {
      const held: HeldClaim[] = JSON.parse((await readTextIfPresent(pathOf(uid))) ?? "[]");
      if (held.length > 0) this.#byPod.set(uid, held);
    });
    await Promise.all(reads);
  }

  areHeldBy(uid: string): boolean {
    return this.#byPod.has(uid);
  }

  /** Before each sandbox: a reboot has undone what the drivers did. */
  async prepare(pod: Pod, signal: AbortSignal): Promise<void> {
    for (const entry of pod.spec.resourceClaims ?? []) await this.#prepare(pod, entry, signal);
  }

  cdiDevicesOf(pod: Pod, container: Container): { name: string }[] {
    const names = cdiDevicesOf(pod, container, this.#byPod.get(pod.metadata.uid) ?? []);
    if (names.length > 0) checkCdi(this.#deps.runtime.version);
    return names.map((name) => ({ name }));
  }

  /** For a pod of which nothing runs any more. A claim that other pods share stays prepared. */
  async unprepare(uid: string): Promise<void> {
    for (const { claim, drivers } of this.#byPod.get(uid) ?? []) {
      const release = async (): Promise<void> => {
        const isShared = this.#heldByOthers(uid).some((it) => it.claim.uid === claim.uid);
        for (const name of isShared ? [] : drivers) {
          const call = this.drivers.require(name);
          const { claims } = await call((it) => it.nodeUnprepareResources({ claims: [claim] }, this.#callOptions));
          outcomeOf(own(claims, claim.uid), `${name} has not unprepared the ResourceClaim ${claim.name}`);
        }
        const rest = this.#without(uid, claim.uid);
        await save(uid, rest);
        if (rest.length > 0) this.#byPod.set(uid, rest);
        else this.#byPod.delete(uid);
      };
      await this.#locks.take(claim.uid, release, this.#callOptions.signal);
    }
  }

  async #prepare(pod: Pod, entry: PodResourceClaim, signal: AbortSignal): Promise<void> {
    const { namespace, uid } = pod.metadata;
    const name = resourceClaimNameOf(pod, entry);
    if (name === undefined) return;
    const found = await this.#deps.client.get(RESOURCE_CLAIMS, { namespace, name }, { signal });
    const prepare = async (): Promise<void> => {
      const held = planHold(pod, entry, found, this.#heldByOthers(uid));
      const { claim } = held;
      // Were it noted without them, the pod could not end until they came.
      const drivers = held.drivers.map((driver) => [driver, this.drivers.require(driver)] as const);
      await this.#note(uid, held);
      const devices: Device[] = [];
      for (const [driver, call] of drivers) {
        const { claims } = await call((it) => it.nodePrepareResources({ claims: [claim] }, this.#callOptions));
        devices.push(
          ...outcomeOf(own(claims, claim.uid), `${driver} has not prepared the ResourceClaim ${name}`).devices,
        );
      }
      await this.#note(uid, { ...held, devices });
    };
    await this.#locks.take(found.metadata.uid, prepare, signal);
  }

  #note(uid: string, held: HeldClaim): Promise<void> {
    const all = [...this.#without(uid, held.claim.uid), held];
    this.#byPod.set(uid, all);
    return save(uid, all);
  }

  #without(uid: string, claimUid: string): HeldClaim[] {
    return (this.#byPod.get(uid) ?? []).filter(({ claim }) => claim.uid !== claimUid);
  }

  #heldByOthers(uid: string): HeldClaim[] {
    return [...this.#byPod].flatMap(([other, held]) => (other === uid ? [] : held));
  }
}

function outcomeOf<T extends { error: string }>(answer: T | undefined, failure: string): T {
  if (answer === undefined || answer.error !== "")
    throw new Error(`${failure}: ${answer?.error ?? "it gave no answer"}`);
  return answer;
}

async function save(uid: string, held: HeldClaim[]): Promise<void> {
  await makeDirectoryDurably(podDirectory(uid), { mode: 0o750 });
  await writeFileDurably(pathOf(uid), JSON.stringify(held), { mode: 0o600 });
}

function pathOf(uid: string): string {
  return join(podDirectory(uid), "resource-claims.json");
}
