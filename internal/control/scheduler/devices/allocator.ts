import type { AllocationResult, ResourceClaim } from "../../../api/generated/resource-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { NodeDevices, Offer } from "./pools.ts";
import { appliesTo, type ClassOf, type Grant, type Option, optionsOf, renderAllocation } from "./requests.ts";
import { attributeOf, type Selectors } from "./selectors.ts";

export interface AllocatorDeps {
  classOf: ClassOf;
  selectors: Selectors;
  /** Whether a claim other than this one has the device, or may be about to. */
  isTaken(deviceId: string, claim: ResourceClaim): boolean;
  isOutOfTime(): boolean;
}

/** One allocation for each claim, or why there is none. */
export type Outcome = { allocations: AllocationResult[] } | { reason: string };

const MAX_DEVICES_IN_A_CLAIM = 32;
// Each node gets this many steps even when time is up, so that a hard one does not cost the others their turn.
const STEPS_BETWEEN_CLOCK_READS = 5000;
const CEL_COST_OF_A_STEP = 10;

/** Finds devices on one node for all the claims together. Throws if a selector fails. */
export function allocate(claims: readonly ResourceClaim[], devices: NodeDevices, deps: AllocatorDeps): Outcome {
  try {
    const search = new Search(claims, devices, deps);
    if (search.meet(0)) {
      return { allocations: claims.map((claim) => renderAllocation(claim, search.grantsOf(claim), deps.classOf)) };
    }
  } catch (error) {
    if (error instanceof GivenUp) return { reason: error.message };
    throw error;
  }
  const hint = devices.invalidPool ? ` (pool ${devices.invalidPool} lists a device twice)` : "";
  return { reason: `cannot allocate all claims${hint}` };
}

class GivenUp extends Error {}

/** A depth-first search, request by request, that takes a choice back when a later request cannot be met. */
class Search {
  readonly #devices: NodeDevices;
  readonly #deps: AllocatorDeps;
  readonly #requests: { claim: ResourceClaim; options: Option[] }[];
  readonly #matching = new Map<Option, Offer[]>();
  readonly #picks: { claim: ResourceClaim; option: Option; offer: Offer }[] = [];
  #steps = 0;

  constructor(claims: readonly ResourceClaim[], devices: NodeDevices, deps: AllocatorDeps) {
    this.#devices = devices;
    this.#deps = deps;
    this.#requests = claims.flatMap((claim) =>
      (claim.spec.devices.requests ?? []).map((request) => ({ claim, options: optionsOf(request) })),
    );
  }

  grantsOf(claim: ResourceClaim): Grant[] {
    const picks = this.#picks.filter((pick) => pick.claim === claim);
    const byOption = [...Map.groupBy(picks, ({ option }) => option)];
    return byOption.map(([option, own]) => ({ option, offers: own.map(({ offer }) => offer) }));
  }

  /** Meets this request and all after it. */
  meet(index: number): boolean {
    const request = this.#requests[index];
    if (request === undefined) return true;
    if (index === 0 && this.#isHopeless()) return false;
    const { claim, options } = request;
    return options.some((option) => {
      const count = this.#countOf(claim, option);
      const room = MAX_DEVICES_IN_A_CLAIM - this.#picks.filter((pick) => pick.claim === claim).length;
      if (count === 0 || count > room) return false;
      const usable = this.#matchesOf(claim, option).filter((offer) => this.#isUsable(claim, option, offer));
      // Devices are taken in order, so that each set of them is tried once.
      const pickFrom = (first: number, missing: number): boolean => {
        if (missing === 0) return this.meet(index + 1);
        for (let at = first; at + missing <= usable.length; at++) {
          const offer = usable[at] as Offer;
          if (!this.#isUsable(claim, option, offer)) continue;
          this.#picks.push({ claim, option, offer });
          if (pickFrom(at + 1, missing - 1)) return true;
          this.#picks.pop();
        }
        return false;
      };
      return pickFrom(0, count);
    });
  }

  /** Counting tells most full nodes, where the search would first try every way to share out too few devices. */
  #isHopeless(): boolean {
    const free = new Set<string>();
    let needed = 0;
    for (const { claim, options } of this.#requests) {
      const [option] = options;
      if (option === undefined || options.length > 1 || option.adminAccess) continue;
      const usable = this.#matchesOf(claim, option).filter((offer) => this.#isUsable(claim, option, offer));
      const count = this.#countOf(claim, option);
      if (usable.length < Math.max(count, 1)) return true;
      for (const { id } of usable) free.add(id);
      needed += count;
    }
    return needed > free.size;
  }

  #countOf(claim: ResourceClaim, option: Option): number {
    if (option.allocationMode !== "All") return Number(option.count ?? 1);
    if (this.#devices.isIncomplete) throw new GivenUp("a claim asks for all devices while a pool is being updated");
    return this.#devices.invalidPool ? 0 : this.#matchesOf(claim, option).length;
  }

  #matchesOf(claim: ResourceClaim, option: Option): Offer[] {
    const { classOf, selectors, isTaken } = this.#deps;
    const charge = (cost: number): void => this.#step(cost / CEL_COST_OF_A_STEP);
    const matches = (offer: Offer): boolean => {
      if (option.allocationMode !== "All" && !option.adminAccess && isTaken(offer.id, claim)) return false;
      const passes = (whose: string, list: Option["selectors"]): boolean => {
        try {
          return selectors.match(list, offer.slice.driver, offer.device, charge);
        } catch (cause) {
          throw cause instanceof GivenUp ? cause : new Error(`${whose}: ${messageOf(cause)}`, { cause });
        }
      };
      const { deviceClassName } = option;
      return (
        passes(`class ${deviceClassName}`, classOf(deviceClassName)?.spec.selectors) &&
        passes(`claim ${keyText(claim.metadata)}`, option.selectors)
      );
    };
    const matching = this.#matching.get(option) ?? this.#devices.offers.filter(matches);
    this.#matching.set(option, matching);
    return matching;
  }

  /** Admin access takes a device from nobody, and can be had to one that is in use. */
  #isUsable(claim: ResourceClaim, option: Option, offer: Offer): boolean {
    this.#step(1);
    if (!option.adminAccess && this.#deps.isTaken(offer.id, claim)) return false;
    const isPicked = this.#picks.some(
      (pick) => pick.offer === offer && (pick.claim === claim || !(option.adminAccess || pick.option.adminAccess)),
    );
    if (isPicked) return false;
    return (claim.spec.devices.constraints ?? []).every((constraint) => {
      if (!appliesTo(constraint, option)) return true;
      const valueOn = ({ slice, device }: Offer) => attributeOf(slice.driver, device, constraint.matchAttribute ?? "");
      const peer = this.#picks.find((pick) => pick.claim === claim && appliesTo(constraint, pick.option));
      return valueOn(offer) !== undefined && (peer === undefined || deepEqual(valueOn(peer.offer), valueOn(offer)));
    });
  }

  #step(steps: number): void {
    this.#steps += steps;
    if (this.#steps < STEPS_BETWEEN_CLOCK_READS) return;
    this.#steps = 0;
    if (this.#deps.isOutOfTime()) throw new GivenUp("timed out trying to allocate devices");
  }
}
