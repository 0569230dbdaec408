import defaults from "../api/generated/feature-gates.json" with { type: "json" };
import { own } from "../api/json.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { suggestOr } from "./suggest.ts";
import { readSwitch, splitPair } from "./values.ts";

/** Reads `Name=true` settings, of which the last for a name counts. Returns the gates that differ from their default. */
export function readFeatureGates<Gate extends string>(
  flag: string,
  settings: readonly string[],
  switchable: readonly Gate[],
): Set<Gate> {
  const changed = new Set<Gate>();
  for (const [name, text] of new Map(settings.map(splitPair))) {
    const isOnByDefault = own<boolean>(defaults, name);
    if (isOnByDefault === undefined) {
      throw new OperatorError(`${flag} ${name} is no feature gate of Kubernetes 1.34`, {
        fix: suggestOr(name, Object.keys(defaults), "check its spelling, or leave it out if it has been retired"),
      });
    }
    if (readSwitch(`${flag} ${name}`, text ?? "") === isOnByDefault) continue;
    const gate = switchable.find((known) => known === name);
    if (gate === undefined) {
      const others = switchable.length === 0 ? "" : `, except for ${switchable.join(", ")}`;
      throw new OperatorError(`${flag} ${name}=${text} is not supported`, {
        fix: `leave it out: proa keeps every gate at its default${others}`,
      });
    }
    changed.add(gate);
  }
  return changed;
}
