import * as names from "../../api/names.ts";
import { isBase64, isDate, isDateTime, isUuid } from "../../api/text-formats.ts";
import { isRequestUri } from "../../net/url.ts";
import { regexCost, traversal } from "../cost/sizes.ts";
import { boxedType, listType, optionalType, STRING } from "../types.ts";
import { listOf } from "../values/collections.ts";
import { Boxed, Optional, sizeOf } from "../values/values.ts";
import { fn, method, type Overload } from "./overload.ts";

/** A rule, and the length of the regular expression that upstream prices it as. */
type Format = readonly [errorsOf: names.NameRule, patternSize: number];

const FORMAT = boxedType<Format>("kubernetes.NamedFormat");
const ESTIMATED_PATTERN_SIZE = 128;

/** A prefix may end in a dash, since more follows it. */
const asPrefix = (rule: names.NameRule) => (text: string) => rule(text.replace(/.-$/s, "a"));
const must = (be: string, holds: (text: string) => boolean) => (text: string) => (holds(text) ? [] : [`must be ${be}`]);

const FORMATS = new Map(
  Object.entries<Format>({
    dns1123Label: [names.dnsLabelErrors, 30],
    dns1123Subdomain: [names.dnsSubdomainErrors, 60],
    dns1035Label: [names.dns1035LabelErrors, 30],
    qualifiedName: [names.qualifiedNameErrors, 60],
    dns1123LabelPrefix: [asPrefix(names.dnsLabelErrors), 30],
    dns1123SubdomainPrefix: [asPrefix(names.dnsSubdomainErrors), 60],
    dns1035LabelPrefix: [asPrefix(names.dns1035LabelErrors), 30],
    labelValue: [names.labelValueErrors, 40],
    uri: [must("an absolute URI or an absolute path", isRequestUri), 1103],
    uuid: [must("a UUID", isUuid), 70],
    byte: [must("base64", isBase64), 84],
    date: [must("a date such as 2006-01-02", isDate), 71],
    datetime: [must("an RFC 3339 time such as 2006-01-02T15:04:05Z", isDateTime), 71],
  }).map(([name, format]) => [name, new Boxed(FORMAT.name, format)]),
);

export const NAMED_FORMAT_FUNCTIONS: Overload[] = [
  ...Array.from(FORMATS, ([name, format]) => fn(`format.${name}`, [], FORMAT, () => format)),
  fn("format.named", [STRING], optionalType(FORMAT), (name) => new Optional(FORMATS.get(name))),
  method("validate", [FORMAT, STRING], optionalType(listType(STRING)), validate, {
    cost: ({ content: [, patternSize] }, text) => regexCost(sizeOf(text), patternSize),
    estimate: (_, text) => ({ cost: (traversal(text.size.max) * ESTIMATED_PATTERN_SIZE) / 4 }),
  }),
];

function validate({ content: [errorsOf] }: Boxed<Format>, text: string): Optional {
  const errors = errorsOf(text);
  return errors.length === 0 ? Optional.NONE : new Optional(listOf(errors));
}
