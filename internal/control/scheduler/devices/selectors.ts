import type { Device, DeviceAttribute, DeviceSelector } from "../../../api/generated/resource-v1.ts";
import { own, toBigInt } from "../../../api/json.ts";
import { compileSelector } from "../../../cel/device-selector.ts";
import * as cel from "../../../cel/index.ts";

const MAX_PROGRAMS = 256;

/** Runs CEL selectors on devices. A device is frozen, so each verdict is kept for as long as the device is. */
export class Selectors {
  readonly #compiled = new Map<string, { compilation: cel.Compilation; verdicts: WeakMap<Device, boolean> }>();

  /** Throws if a selector fails, as one does that reads an attribute which the device lacks. */
  match(
    selectors: readonly DeviceSelector[] | undefined,
    driver: string,
    device: Device,
    charge: (cost: number) => void,
  ) {
    return (selectors ?? []).every(({ cel: selector }, index) => {
      const { compilation, verdicts } = this.#compile(selector?.expression ?? "true");
      const known = verdicts.get(device);
      if (known !== undefined) return known;
      const result = compilation.program?.evaluate({ device: viewOf(driver, device) });
      if (typeof result?.value !== "boolean") {
        const why = compilation.error ?? `CEL runtime error: ${result?.error ?? "the result is not a bool"}`;
        throw new Error(`selector #${index} on device ${device.name} of ${driver}: ${why}`);
      }
      verdicts.set(device, result.value);
      charge(result.cost);
      return result.value;
    });
  }

  #compile(expression: string) {
    const entry = this.#compiled.get(expression) ?? {
      compilation: compileSelector(expression),
      verdicts: new WeakMap<Device, boolean>(),
    };
    if (this.#compiled.size >= MAX_PROGRAMS && !this.#compiled.has(expression)) this.#compiled.clear();
    this.#compiled.set(expression, entry);
    return entry;
  }
}

/** A name without a domain is in the driver's. */
export function attributeOf(driver: string, { attributes }: Device, fullName: string): DeviceAttribute | undefined {
  const [domain, name] = splitName(driver, fullName);
  return own(attributes, fullName) ?? (domain === driver ? own(attributes, name) : undefined);
}

function viewOf(driver: string, { attributes = {}, capacity = {} }: Device): Record<string, cel.Value> {
  return {
    driver,
    attributes: new ByDomain(driver, attributes, attributeValue),
    capacity: new ByDomain(driver, capacity, ({ value }) => cel.quantityValue(value)),
  };
}

function attributeValue({ int, bool, string, version }: DeviceAttribute): cel.Value {
  if (int !== undefined) return toBigInt(int);
  return version === undefined ? (bool ?? string ?? null) : cel.semverValue(version);
}

function splitName(driver: string, fullName: string): [domain: string, name: string] {
  const slash = fullName.indexOf("/");
  return slash < 0 ? [driver, fullName] : [fullName.slice(0, slash), fullName.slice(slash + 1)];
}

/** An unknown domain reads as an empty map, so that a selector can ask for another vendor's attribute with `has`. */
class ByDomain<T> extends cel.EntryMap {
  constructor(driver: string, properties: Record<string, T>, read: (property: T) => cel.Value) {
    super();
    for (const [fullName, property] of Object.entries(properties)) {
      const [domain, name] = splitName(driver, fullName);
      const names = this.get(domain);
      names.set(name, read(property));
      this.set(domain, names);
    }
  }

  override get(key: cel.Value): cel.EntryMap {
    return (super.get(key) as cel.EntryMap | undefined) ?? new cel.EntryMap();
  }

  override has(key: cel.Value): boolean {
    return super.get(key) !== undefined;
  }
}
