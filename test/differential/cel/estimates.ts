import { expect } from "vitest";
import * as cel from "../../../internal/cel/index.ts";
import { lines } from "./lines.ts";
import { DEFINITIONS, definitionOf, list, text, typeOf, withRules } from "./schemas.ts";

const PROPERTIES = {
  s: text(100),
  t: text(7),
  n: { type: "integer" },
  b: { type: "boolean" },
  l: list(20, text(30)),
  ns: list(9, { type: "integer" }),
  os: list(5, { type: "object", properties: { name: text(50), tags: list(3, text(11)) } }),
  m: { type: "object", maxProperties: 6, additionalProperties: text(40) },
};

const EXPRESSIONS = lines`
  1 ¦ self ¦ self.s ¦ self.os[0].name ¦ self.m.a ¦ self.m['a'] ¦ has(self.s) ¦ has(self.os[0].name) ¦ self.?s ¦ self.?os[0].name ¦ self.l[?0] ¦ dyn(self).s ¦ dyn(self.l)[0] ¦ [1] ¦ {'a': 1}
  self.n == 1 ¦ self.n > 1 ¦ self.n + 1 == 2 ¦ self.b == true ¦ self.s == 'a' ¦ self.s == self.t ¦ self.s < self.s ¦ self.l == self.l ¦ self == self ¦ self.m.a == self.s ¦ self.m['a'] == self.s ¦ type(self.s) == string
  self.b && self.n > 1 ¦ self.b ? self.s : 'a' ¦ (self.b ? self.s : self.t).contains('a') ¦ self.s + self.t ¦ (self.s + self.t).matches('abcde') ¦ (self.l + self.l).all(x, true) ¦ 'a' in self.l ¦ 'a' in self.m ¦ self.s in ['a', 'b']
  self.?s == self.?s ¦ self.?n == optional.of(1) ¦ self.?s.orValue('') == 'abc' ¦ self.?s.orValue('').contains('a') ¦ self.?s.optMap(x, x.size()) ¦ self.?l.optMap(x, x.all(y, true)) ¦ string(self.n) == self.s ¦ 'a' + string(self.n) ¦ dyn(self.s) + dyn(self.s)
  self.l.all(x, x == self.s) ¦ self.l.exists(x, x.contains('a')) ¦ self.l.exists_one(x, true) ¦ self.l.map(x, x + x) ¦ self.l.filter(x, true) ¦ self.l.map(x, x).all(y, y == self.s) ¦ self.l.filter(x, true).all(y, y.contains('a'))
  self.os.all(o, self.os.exists_one(p, p.name == o.name)) ¦ self.os.all(o, o.tags.all(t, t.matches('a+'))) ¦ self.os.filter(o, true).all(o, o.name.contains('a')) ¦ self.os.map(o, o.name).all(x, x.contains('a')) ¦ self.os.filter(o, true)[0].name == self.s
  self.m.all(k, k.contains('a')) ¦ self.m.all(k, self.m[k].contains('a')) ¦ self.m.all(k, v, v.contains(k)) ¦ self.l.all(i, v, i == 1 && v == self.s) ¦ self.m.transformMap(k, v, v) ¦ self.l.transformMapEntry(i, v, {v: i}).all(k, true) ¦ self.l.transformList(i, v, v).all(x, x == self.s)
  ['abc', 'a longer piece of text'].all(x, x == self.s) ¦ ['abc', 'a longer piece of text'].all(x, self.s.contains(x)) ¦ [self.s, self.t][0].contains('a') ¦ {'a': self.s}['a'].contains('a') ¦ {'a': self.s}.a == self.s ¦ [1, 2].all(x, x == self.n + 1) ¦ [self.l].all(x, x.all(y, true))
  self.s.startsWith(self.t) ¦ self.s.contains(self.t) ¦ self.s.matches(self.t) ¦ matches(self.s, self.t) ¦ self.s.find('a+').contains('a') ¦ self.s.findAll('a+').all(x, true) ¦ self.s.charAt(1) == self.t ¦ self.s.indexOf('a') ¦ size(self.s) ¦ bytes(self.s) == b'a longer piece' ¦ string(bytes(self.s))
  self.s.lowerAscii().contains('a') ¦ self.s.substring(1, 2).trim() ¦ self.s.replace('a', 'bcd').trim() ¦ self.s.replace('ab', '').trim() ¦ self.s.replace(self.t, 'ab').trim() ¦ self.s.split('/').all(x, true) ¦ self.s.split('/', 2).all(x, true) ¦ self.s.split('/')[0].contains('a') ¦ self.s.split('/').all(x, x.contains('a'))
  self.l.join().trim() ¦ self.l.join(self.t) ¦ ['a'].join() ¦ self.l.map(x, x).join() ¦ 'the text is, in full: %s'.format([self.s]) ¦ '%s'.format([self.s]).trim() ¦ strings.quote(self.s).trim()
  self.l.isSorted() ¦ self.ns.sum() ¦ self.l.indexOf('a') ¦ self.os.map(o, 1).max() ¦ ['a'].min() ¦ dyn(self.l).min() ¦ sets.contains(self.l, self.l) ¦ sets.equivalent(self.l, ['a']) ¦ sets.intersects(self.ns, [1]) ¦ self.l.first()
  url(self.s) ¦ isURL(self.s) ¦ url(self.s).getHost() == self.t ¦ url(self.s) == url(self.t) ¦ url(self.s) != url(self.t) ¦ isIP(self.s) ¦ ip(self.s).family() ¦ ip.isCanonical(self.s) ¦ ip(self.s) == ip(self.t) ¦ ip(self.s) != ip(self.t) ¦ isCIDR(self.s) ¦ cidr(self.s).ip()
  cidr(self.s).containsIP(self.s) ¦ cidr(self.s).containsIP(ip(self.s)) ¦ cidr(self.s).containsCIDR(self.s) ¦ cidr(self.s).containsCIDR(cidr(self.s)) ¦ cidr(self.s) == cidr(self.s).masked() ¦ string(ip(self.s)) == self.s
  isQuantity(self.s) ¦ quantity(self.s).add(1) ¦ quantity(self.s) == quantity(self.t) ¦ isSemver(self.s) ¦ semver(self.s, true) == semver(self.t) ¦ format.uri().validate(self.s) ¦ format.named(self.s) ¦ format.uri() == format.uri()
`;

// Ten runs of a rule that costs a million use up the limit, and the refusal gives the excess to six places.
const RUNS = 10;
const PADDING = 1_000_000;
const SCHEMA = { type: "object", properties: { ...PROPERTIES, pad: list(PADDING, { type: "integer" }) } };

/** Has upstream price each expression as a custom resource's rule. */
export async function expectSameEstimates(api): Promise<void> {
  const rules = EXPRESSIONS.map((source) => `[${source}].size() > 0 && 1 in self.pad`);
  const definition = definitionOf("Price", list(RUNS, withRules(SCHEMA, rules)));
  const { json } = await api.post(`${DEFINITIONS}?dryRun=All`, definition);
  const self = typeOf(SCHEMA);
  const differing = rules.flatMap((rule, index) => {
    const { program, error } = cel.compile(rule, { variables: { self } });
    expect(error).toBeUndefined();
    const factor = program.estimateCost((path) => cel.maxSizeAt(self, path)) / PADDING;
    const here = factor > 100 ? "more than 100x" : `${factor.toFixed(factor < 1.5 ? 6 : 1)}x`;
    const causes = json.details.causes.filter(({ field }) => field.endsWith(`[${index}].rule`));
    const there = /factor of (.*?x)/.exec(causes.map(({ message }) => message).join())?.[1];
    return here === there ? [] : [`${EXPRESSIONS[index]}   upstream ${there}, proa ${here}`];
  });
  expect(differing.join("\n")).toBe("");
}
