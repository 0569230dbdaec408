import { expect } from "vitest";
import { compileAdmissionExpression } from "../../../internal/cel/admission.ts";
import { authorizerValue, PER_CALL_COST_LIMIT } from "../../../internal/cel/index.ts";
import { FORMAT_NAMES } from "./libraries.ts";
import { lines } from "./lines.ts";
import { configMap, enforce, inputsFor, openNamespace } from "./policies.ts";

/**
 * `T` stands for a string, and `L` for a list of strings, both of type dyn. Two things are left out, since proa's cost
 * is a few units off there: a call whose argument fails, and `containsIP` or `containsCIDR` of a dyn string.
 */
const EXPRESSIONS = [
  ...lines`
    1 ¦ T ¦ object['data'].text ¦ object.data[object.kind == '' ? '' : 'one'] ¦ {'first': 1}[object.data.one] ¦ L[size(L) - 1] ¦ request.name
    has(object.data) ¦ has(object.data.nope) ¦ has({'a': T}.a) ¦ object.?data.?text ¦ object.?nope.a.b ¦ object.?data.text.orValue('') ¦ L[?5].or(L[?0])
    true ? T : object ¦ (true ? object : oldObject).data ¦ has((true ? object : oldObject).data) ¦ T == '' ? 1 : 2 ¦ true && T != '' ¦ false || !has(object.a)
    [1, 2] ¦ [T] ¦ {'a': [1]} ¦ {'a': T} ¦ [T][0] ¦ [[1]][0][0] ¦ int('1') ¦ dyn(1) ¦ dyn(T) ¦ type(T) ¦ type(1) == int ¦ duration('1s') + duration('1s') ¦ 1 + 2 * 3
    T == T ¦ T != 'a' ¦ T == '' ¦ L == L ¦ T < T ¦ string(T) < string(T) ¦ T + T ¦ T + 'a' ¦ string(T) + 'a' ¦ L + L ¦ bytes(T) ¦ bytes(string(T)) ¦ string(bytes(T)) ¦ size(T)
    T in ['a', 'b'] ¦ T in [] ¦ T in L ¦ 'a' in [string(T), 'b', 'c'] ¦ [1] in [[1], [2]] ¦ T in object.data ¦ null in [null, null] ¦ b'a' in [b'a', b'b'] ¦ optional.of(T) == optional.of(T)
    L.all(x, x != '') ¦ L.all(x, false) ¦ L.exists(x, false) ¦ L.exists(x, true) ¦ L.exists_one(x, x == '') ¦ L.exists_one(x, true) ¦ L.map(x, x) ¦ L.map(x, 1) ¦ L.filter(x, true) ¦ L.filter(x, false) ¦ L.map(x, true, x)
    L.all(i, x, i >= 0) ¦ L.transformList(i, x, x) ¦ L.transformMap(i, x, x) ¦ L.transformMapEntry(i, x, {x: i}) ¦ L.map(x, L.map(y, x)) ¦ object.?kind.optMap(k, k) ¦ object.?kind.optFlatMap(k, optional.none()) ¦ L.first()
    T.contains(T) ¦ T.startsWith('a') ¦ 'a'.endsWith(T) ¦ T.matches('^[a-z ,]+$') ¦ T.matches(T) ¦ matches(T, '^[a-z ,]+$') ¦ T.find('[a-z]+') ¦ T.findAll('[a-z]+', 2) ¦ T.charAt(1) ¦ T.indexOf('z') ¦ T.lastIndexOf('z', 1)
    T.lowerAscii() ¦ T.trim() ¦ T.substring(1) ¦ T.replace('a', 'b') ¦ T.split(' ') ¦ L.join(T) ¦ 'the text is, in full: %s'.format([T]) ¦ strings.quote(T)
    L.isSorted() ¦ L.min() ¦ [1, 2, 3].sum() ¦ L.indexOf('a') ¦ [{'a': T}].indexOf({}) ¦ sets.contains(L, L) ¦ sets.equivalent(L, L) ¦ sets.intersects(L, [])
    url('https://a.test/some/longer/path').getHost() ¦ isURL(T) ¦ url('/a') == url('/a') ¦ url('/a') != url('/a') ¦ isIP(T) ¦ isCIDR(T) ¦ ip('fd00:1:2:3:4::1').family() ¦ ip.isCanonical('fd00:1:2:3:4::1') ¦ ip('::1') == ip('::1') ¦ ip('::1') != ip('::1')
    cidr('fd00::/120').containsIP('fd00:1:2:3:4::1') ¦ cidr('fd00::/120').containsIP(ip('::1')) ¦ cidr('fd00::/120').containsCIDR('fd00:1:2:3::/64') ¦ cidr('10.0.0.0/8').containsCIDR(cidr('::/0')) ¦ cidr('::/0').ip()
    isQuantity(T) ¦ quantity('1000000000000').add(1).isInteger() ¦ isSemver(T) ¦ semver('1.0.0-alpha.beta').major() ¦ format.named(T) ¦ format.uri() == format.uri()
    authorizer.group('').resource('a').fieldSelector(T).labelSelector('a') ¦ authorizer.serviceAccount('a', 'b').path('/')
  `,
  ...FORMAT_NAMES.map((name) => `format.${name}().validate(T)`),
];

// `contains` costs the product of a tenth of each length, so these two leave about 2,000 for the rest.
const BULK = "a".repeat(9990);
const PADDING = "object.data.bulk.contains(object.data.bulk) && object.data.rest.contains('a')";

/** Upstream shows a run's cost only by refusing it. So each is padded to the limit exactly, and then to one more. */
export async function expectSameRunCosts(upstream): Promise<void> {
  const api = await openNamespace(upstream);
  const sources = EXPRESSIONS.map((text, index) => {
    const written = text.replace(/\bT\b/g, "object.data.text").replace(/\bL\b/g, "object.metadata.finalizers");
    return `object.data.asked != '${index}' || [dyn(${written}), dyn(object)].size() > 0 && ${PADDING}`;
  });
  const ask = await enforce(api, { validations: sources.map((expression) => ({ expression })) });
  const differing = [];
  for (const [index, source] of sources.entries()) {
    const dataWith = (padding: number) => ({ asked: String(index), bulk: BULK, rest: "a".repeat(padding * 10) });
    const inputs = { ...inputsFor(configMap(api, dataWith(1))), authorizer: authorizerValue(expect.unreachable) };
    const { value, error, cost } = compileAdmissionExpression(source, "validation", {}).program.evaluate(inputs);
    expect(error ?? value, source).toBe(true);
    const room = PER_CALL_COST_LIMIT - cost + 1;
    const fits = async (extra: number) => (await ask(dataWith(room - extra))) === undefined;
    if ((await fits(0)) && !(await fits(-1))) continue;
    let [low, high] = [-1024, 1024];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = (await fits(middle)) ? [low, middle] : [middle + 1, high];
    }
    differing.push(`${EXPRESSIONS[index]}   upstream's cost is proa's plus ${low}`);
  }
  expect(differing.join("\n")).toBe("");
}
