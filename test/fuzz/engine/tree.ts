import { writeYaml } from "../../../internal/api/codec/yaml.ts";
import { own, setOwn } from "../../../internal/api/json.ts";
import type { Dice, Mutator } from "./dice.ts";
import { INHERITED_NAMES, TEXT } from "./text.ts";

const ODD_VALUES = [
  ...["null", "true", "0", "-1", "1.5", "2147483648", "1e300", '""', '" "', '"a"', '"*"', "[]", "{}", "[null]", "[[]]"],
  ...["[{}]", '[""]', '{"":null}', '{"toString":1}', '{"__proto__":{"polluted":1}}', '{"$patch":"delete"}'],
  ...['{"constructor":{"prototype":{"polluted":1}}}', ...INHERITED_NAMES.map((name) => `"${name}"`)],
];
// Just within what the decoders let through.
const DEEPEST = 480;

/** Where a value is: what holds it, and under which key. */
type Place = [holder: object, key: string];

const EDITS: ((place: Place, dice: Dice, all: Place[]) => void)[] = [
  ([holder, key], dice) => setOwn(holder, key, JSON.parse(dice.pick(ODD_VALUES))),
  ([holder, key], dice, all) => setOwn(holder, key, copy(own(...dice.pick(all)))),
  ([holder, key]) => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]),
  ([holder, key], dice) => {
    const value = copy(own(holder, key));
    if (Array.isArray(holder)) holder.push(value);
    else setOwn(holder, dice.oneIn(2) ? dice.pick(INHERITED_NAMES) : TEXT.mutate(key, dice), value);
  },
  changeWithinType,
  changeWithinType,
  changeWithinType,
];

/** Parsed JSON. */
export const TREE: Mutator = {
  asIs: copy,
  mutate(seed, dice) {
    const top = { root: copy(seed) };
    do {
      const all = placesIn(top);
      if (all.length > 0) dice.pick(EDITS)(dice.pick(all), dice, all);
    } while (dice.oneIn(3));
    return top.root ?? null;
  },
  stretch(seed, dice) {
    const places = placesIn({ root: copy(seed) });
    const index = dice.below(places.length);
    const grow = growthOf(own(...places[index]), dice);
    return (length) => {
      const top = { root: copy(seed) };
      setOwn(...placesIn(top)[index], grow(length));
      return top.root;
    };
  },
};

/** The text of a tree, changed as a tree or as text. */
export function documentIn(write: (tree: unknown) => string): Mutator<unknown, string> {
  return {
    asIs: write,
    mutate: (seed, dice) => (dice.oneIn(3) ? TEXT.mutate(write(seed), dice) : write(TREE.mutate(seed, dice))),
    stretch(seed, dice) {
      if (dice.oneIn(2)) return TEXT.stretch(write(seed), dice);
      const stretched = TREE.stretch(seed, dice);
      return (length) => JSON.stringify(stretched(length));
    },
  };
}

export const JSON_TEXT = documentIn((tree) => JSON.stringify(tree));
export const YAML_TEXT = documentIn(writeYaml);

/** What passes the check of types, and so reaches the code behind it. */
function changeWithinType([holder, key]: Place, dice: Dice): void {
  const value = own(holder, key);
  if (typeof value === "string") setOwn(holder, key, TEXT.mutate(value, dice));
  else if (typeof value === "number") setOwn(holder, key, dice.pick([0, -1, 65536, 2 ** 31 - 1, -(2 ** 31), 2 ** 53]));
  else if (typeof value === "boolean") setOwn(holder, key, !value);
  else setOwn(holder, key, JSON.parse(dice.pick(Array.isArray(value) ? ["[]", "[null]", "[{}]"] : ["{}", "null"])));
}

function growthOf(value: unknown, dice: Dice): (length: number) => unknown {
  if (typeof value === "string") return TEXT.stretch(value, dice);
  const [key, item] = dice.pick(Object.entries(value ?? {})) ?? [];
  if (key === undefined || dice.oneIn(5)) {
    return () => JSON.parse(`${`{${JSON.stringify(key ?? "a")}:`.repeat(DEEPEST)}{}${"}".repeat(DEEPEST)}`);
  }
  const [json, areDistinct] = [JSON.stringify(item ?? null), dice.oneIn(2)];
  return (length) => {
    const items = Array.from({ length: length / (json.length + 8) }, (_, index) =>
      JSON.parse(areDistinct ? json.replace(/\w"(?!:)/, (end) => `${end[0]}${index}"`) : json),
    );
    return Array.isArray(value) ? items : { ...value, ...Object.fromEntries(items.map((it, at) => [key + at, it])) };
  };
}

function placesIn(holder: unknown): Place[] {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.entries(holder).flatMap(([key, value]) => [[holder, key], ...placesIn(value)]);
}

function copy(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? null));
}
