import { lines } from "./lines.ts";

/** Good and bad expressions of the language itself. `object` is the ConfigMap in policies.ts. */
export const SYNTAX = [
  ...lines`
    1 + ¦ (1 ¦ 1) ¦ [1,] ¦ [,] ¦ [1,,] ¦ {,} ¦ {1: 2,} ¦ {1} ¦ size([1],) ¦ 1 2 ¦ a b ¦ = ¦ 1 = 1 ¦ 1 === 1 ¦ true & true
    true ? 1 ¦ true ? 1 : 2 : 3 ¦ true ? false ? 1 : 2 : 3 ¦ true ? 1 : false ? 2 : 3 ¦ 1 < 2 == true ¦ 1 + 2 * 3 - 4 % 3
    !!true ¦ !!1 ¦ !-1 ¦ -!true ¦ --1 ¦ ---1 ¦ - 1 ¦ -(1) ¦ 1 - -1 ¦ 1--1 ¦ +1 ¦ -1u ¦ --9223372036854775808
    -9223372036854775808 ¦ 9223372036854775808 ¦ -(9223372036854775808) ¦ 18446744073709551615u ¦ 18446744073709551616u
    0x1F ¦ 0X1F ¦ -0x1f ¦ 0xffu ¦ 007 ¦ 1. ¦ .5 ¦ 1.e3 ¦ 1e3 ¦ 1E-3 ¦ 1e999 ¦ 1e-999 ¦ 1_000 ¦ 1.0u ¦ 0x
    'a ¦ "a' ¦ 'a\' ¦ '\q' ¦ '\d' ¦ r'\d' ¦ R"\" ¦ '\x41\X42\103\u0044\U00000045' ¦ '\400' ¦ '\0' ¦ '\ud800' ¦ '\U00110000'
    '''a'b''' ¦ """a""b""" ¦ '''a'''' ¦ b'\xff'.size() ¦ b'é'.size() ¦ b'\u0041' ¦ br'\n' ¦ rb'\n' ¦ '\xff'.size() ¦ 'a' 'b' ¦ '\?'
    1 // comment ¦ // comment ¦ 1 /* no */ ¦ # ¦ é ¦ $a ¦ @result ¦ __result__ ¦ 1;
    .object.kind ¦ .size('a') ¦ object. kind ¦ object.in ¦ object.true ¦ object.null ¦ has(object.if) ¦ has(object.namespace)
    namespace ¦ as ¦ [1].all(var, true) ¦ while(1) ¦ object.?kind ¦ object.?kind() ¦ object[?'kind'] ¦ ?1 ¦ [?1] ¦ {?1: 1}
    Object{} ¦ Object{spec: 1} ¦ JSONPatch{op: 'add'} ¦ [1]{}
    has(object) ¦ has(object['a']) ¦ has(object.?a) ¦ has(object.?a.b) ¦ has() ¦ has(object.a, 1) ¦ object.has(a.b) ¦ has(has(object.a))
    [1].all(1, true) ¦ [1].all(a.b, true) ¦ [1].all(x) ¦ [1].all(x, x, true) ¦ [1].all(__result__, true) ¦ [1].map(x, 1, 2, 3)
    [1].existsOne(x, true) ¦ [1].exists_one(x, true) ¦ [1].exists_one(i, x, true) ¦ [1].existsOne(i, x, true) ¦ [1].filter(i, x, true)
    cel.bind(x, 1, x) ¦ math.greatest(1, 2) ¦ base64.encode(b'a') ¦ 'a'.reverse() ¦ jsonpatch.escapeKey('a')
    [2, 1].sort() ¦ [1].distinct() ¦ [1].reverse() ¦ [[1]].flatten() ¦ [1].slice(0, 1) ¦ lists.range(2) ¦ [1].sortBy(x, x)
  `,
  "object.`kind`",
  "'a\nb'",
  "'''a\r\nb\rc'''",
  "1 // one\n+ 1",
  "\ufeff1",
  "1\u00a0+ 1",
];

/** Each is at a limit, or just past it. */
export const LIMITS = [249, 250, 251].flatMap((depth) => [
  `${"(".repeat(depth)}1${")".repeat(depth)}`,
  `1${" + 1".repeat(depth)}`,
  `has(object${".a".repeat(depth)})`,
  `''${".trim()".repeat(depth)}`,
  `${"false ? 0 : ".repeat(depth)}1`,
  `true${" && true".repeat(depth * 2)}`,
  `'${"é".repeat(100_000 - 252 + depth)}'.size()`,
]);

export const TYPING = lines`
  1 == 1.0 ¦ 1 == 1u ¦ 1 < 1.5 ¦ 1u >= -1 ¦ dyn(1) == 1.0 ¦ 1 + 1.0 ¦ 1 + 1u ¦ 'a' + 1 ¦ 'a' < 1 ¦ 1.0 % 2.0 ¦ [1] < [2] ¦ true < false
  1 == null ¦ 'a' != null ¦ [1] == null ¦ null == null ¦ request == null ¦ request.userInfo != null ¦ duration('1s') == null
  optional.none() == null ¦ true ? null : 'a' ¦ true ? 'a' : null ¦ true ? null : duration('1s') ¦ true ? 1 : 'a' ¦ true ? 1 : dyn('a')
  1 ? 2 : 3 ¦ 1 && true ¦ dyn(1) && false ¦ dyn(1) || false ¦ dyn(1) ? 1 : 2 ¦ !dyn(1) ¦ 1 / 0 == 1 || true ¦ false && 1 / 0 == 1
  [1, 'a'] ¦ [1, dyn('a')] ¦ [dyn(1), dyn('a')] ¦ [1, 1u] ¦ [[], [1]] ¦ [[1], []] ¦ [[1], ['a']] ¦ [null, 1] ¦ ['a', object.kind]
  {1: 1, 'a': 1} ¦ {1: 1, 2: 'a'} ¦ {'a': {}, 'b': {'c': 1}} ¦ {'a': [], 'b': [1]} ¦ [int, string] ¦ [int, int] ¦ [optional.none(), optional.of(1)].size()
  {1: 1, 1: 2} ¦ {1.5: 1}[1.5] ¦ {null: 1}.size() ¦ {1: 'a'}[dyn(1u)] ¦ {1u: 'a'}[dyn(1.0)] ¦ {1: 'a'}['1'] ¦ {'a': 1}.a ¦ {'a': 1}.b ¦ {1: 1}.a
  [1][1] ¦ [1][-1] ¦ [1][0u] ¦ [1][dyn(0u)] ¦ [1][dyn(0.0)] ¦ [1][dyn(0.5)] ¦ [1][dyn('0')] ¦ [1].a ¦ 'a'[0] ¦ 'a'.b ¦ null.a ¦ dyn([1]).a
  has(dyn(1).a) ¦ has(dyn(null).a) ¦ has(dyn([1]).a) ¦ has('a'.b) ¦ has({'a': 1}.a) ¦ has(object.a.b) ¦ dyn(1).?a.hasValue() ¦ dyn(null).?a.hasValue()
  1 in [1.0] ¦ dyn(1) in [1.0] ¦ dyn(1u) in [1] ¦ 'a' in [1] ¦ 'a' in {'a': 1} ¦ 1 in {'a': 1} ¦ 'a' in 'a' ¦ object.a in [] ¦ [1] in [[1]] ¦ object.a in [1]
  [] + [] ¦ [1] + ['a'] ¦ [1] + dyn(['a']) ¦ {} + {} ¦ [] == [1] ¦ {} == {'a': 1} ¦ [1] == ['a'] ¦ [].size() ¦ [][0] + 1 ¦ {}.a.b ¦ size(1) ¦ dyn(1).size()
  type(1) ¦ type(1) == int ¦ type(1) == string ¦ type(type(1)) ¦ type([]) == list ¦ type(null) == null_type ¦ type(object) ¦ type(request) ¦ dyn ¦ type
  type(duration('1s')) == google.protobuf.Duration ¦ type(optional.none()) == optional_type ¦ type(ip('::1')) == net.IP ¦ net.CIDR ¦ int.a
  kubernetes.URL ¦ kubernetes.Quantity ¦ kubernetes.Semver ¦ kubernetes.NamedFormat ¦ type(quantity('1')) ¦ type(url('/')) ¦ type(semver('1.0.0')) ¦ type(format.uri())
  1.all(x, true) ¦ 'a'.all(x, true) ¦ dyn(1).all(x, true) ¦ [1].all(x, x) ¦ [1].all(x, dyn(x)) ¦ [1].filter(x, x) ¦ [1].map(x, x).all(y, x == 1)
  [0, 1].all(x, 1 / x == 0) ¦ [0, 1].exists(x, 1 / x == 1) ¦ [0, 1].exists_one(x, 1 / x == 1) ¦ [1, 2].map(x, x > 1, x * 2) ¦ [1].map(x, [2].map(x, x))
  [1].map(object, object) ¦ [1].map(int, int) ¦ [1].map(x, [x, 'a']) ¦ [[1], [2]].map(l, l + l) ¦ {'a': 1}.map(k, k) ¦ {'a': 1}.filter(k, true)
  ['a'].transformList(i, v, i) ¦ ['a'].transformMap(i, v, v) ¦ {'a': 1}.transformMap(k, v, v > 1, v) ¦ {'a': 1}.transformMapEntry(k, v, {v: k})
  [1, 1].transformMapEntry(i, v, {v: i}) ¦ [1].transformMapEntry(i, v, v) ¦ ['a'].all(i, v, i == v) ¦ object.data.transformMap(k, v, v.size())['one']
  optional.of(1).optMap(x, x + 1).value() ¦ optional.of(1).optFlatMap(x, x) ¦ optional.none().optMap(x, 1).hasValue() ¦ 1.optMap(x, x) ¦ optional.none().value()
  optional.of(1).orValue('a') ¦ optional.none().or(optional.of(1)).value() ¦ dyn(1).orValue(2) ¦ dyn(1).or(optional.of(2)) ¦ optional.of(1) == 1 ¦ optional.of(1) == optional.of(1)
  object.?a.b.c.orValue(1) ¦ object.?data.one.orValue('') ¦ object.?data.nope.orValue('no') ¦ object.data[?'one'].value() ¦ [1][?2].hasValue() ¦ [1][?0].value()
  [?optional.none(), ?optional.of(1)] ¦ {?'a': object.?a} ¦ [1, ?optional.of('a')] ¦ [1].first().value() ¦ [].last().hasValue()
  optional.unwrap([optional.of(1), optional.none()]) ¦ [optional.of(1)].unwrapOpt() ¦ optional.ofNonZeroValue('').hasValue() ¦ optional.ofNonZeroValue(null).hasValue()
  optional.ofNonZeroValue(timestamp(0)).hasValue() ¦ optional.ofNonZeroValue({}).hasValue() ¦ has({'a': optional.none()}.a.b) ¦ {'a': optional.of(1)}.?a.value().value()
  request.name.size() > 0 ¦ request.uid ¦ request.object ¦ request.kind.kind ¦ request.kind == request.resource ¦ request.kind == request.requestKind ¦ request.dryRun
  request.userInfo.groups[0] + 1 ¦ request.userInfo.extra.a ¦ request.userInfo.nope ¦ has(request.nope) ¦ request['name'] ¦ request.size() ¦ request.all(k, true)
  request.__namespace__ ¦ request.namespace == object.metadata.namespace ¦ request.?subResource.orValue('') ¦ request.?nope ¦ oldObject == null ¦ params ¦ self
  namespaceObject.metadata.uid ¦ namespaceObject.metadata.UID ¦ namespaceObject.metadata.ownerReferences ¦ namespaceObject.status.conditions[0].lastTransitionTime < 1
  authorizer.group('').resource('pods').namespace('a').name('b').subresource('c').fieldSelector('a=b').labelSelector('a').check('get').allowed() || true
  authorizer.path('/').check('get').errored() || true ¦ authorizer.serviceAccount('a', 'b').group('').resource('a').check('a').reason() == '' || true
  authorizer.requestResource.check('get').error() == '' || true ¦ authorizer.check('get') ¦ authorizer.group('').check('get') ¦ authorizer.path('/').name('a') ¦ authorizer.nope
`;

export const CONVERSIONS = lines`
  int('a') ¦ int(object.kind) ¦ int('+1') ¦ int(' 1') ¦ int('0x1') ¦ int('1.0') ¦ int('9223372036854775808') ¦ int(1e19) ¦ int(-1.9) ¦ int(true) ¦ int(duration('1s'))
  uint(-1) ¦ uint(-0.5) ¦ uint('+1') ¦ uint('01') ¦ uint(1.9) ¦ int(18446744073709551615u) ¦ int(-9223372036854775808.0) ¦ int(timestamp('1969-12-31T23:59:59.5Z'))
  double('1e3') ¦ double('.5') ¦ double('5.') ¦ double('') ¦ string(double('inf')) ¦ string(double('-Infinity')) ¦ string(double('nan')) ¦ double('1e999') ¦ double('1_0')
  string(1.0) ¦ string(123456.0) ¦ string(1234567.0) ¦ string(1e20) ¦ string(1e21) ¦ string(0.0001) ¦ string(0.00001) ¦ string(-0.0) ¦ string(0.1 + 0.2) ¦ string(1.0 / 0.0)
  string([1]) ¦ string(null) ¦ string(dyn(null)) ¦ string(b'\xff') ¦ string(b'\xef\xbb\xbfa').size() ¦ bool('T') ¦ bool('yes') ¦ bool(1) ¦ bytes('é').size() ¦ bytes(1)
  9223372036854775807 + 1 ¦ -9223372036854775808 / -1 ¦ -9223372036854775808 % -1 ¦ -7 / 2 ¦ -7 % 2 ¦ 0u - 1u ¦ 1u / 0u ¦ 9007199254740993 - 1
  9007199254740993 > 9007199254740992.0 ¦ dyn(9007199254740993) == 9007199254740992.0 ¦ 0.0 / 0.0 < 1.0 ¦ 0.0 / 0.0 == 0.0 / 0.0 ¦ 0.0 / 0.0 != 1.0 ¦ '\uffff' < '😀'
  duration('1') ¦ duration('0') ¦ duration('') ¦ duration('1d') ¦ duration('1h30m.5s') ¦ duration('-1.5ms') ¦ duration('1µs') ¦ duration('+1ns') ¦ duration('1.s') ¦ duration('.s')
  duration('1h-1m') ¦ duration('2562048h') ¦ duration('2562047h') ¦ duration(1) ¦ duration(object.kind) ¦ -duration('1s') ¦ duration('1.5s').getMilliseconds() ¦ duration('90m').getHours()
  timestamp('2020-01-01') ¦ timestamp('2020-02-30T00:00:00Z') ¦ timestamp('2020-01-01t00:00:00z') ¦ timestamp('2020-01-01T00:00:00.120+01:00') ¦ timestamp('2020-01-01T24:00:00Z')
  timestamp('0000-01-01T00:00:00Z') ¦ timestamp('0001-01-01T00:00:00Z') ¦ timestamp('2020-01-01T00:00:60Z') ¦ timestamp(253402300800) ¦ timestamp(1) - timestamp(0) ¦ timestamp(0) + duration('1ns')
  timestamp('9999-01-01T00:00:00Z') - timestamp(0) ¦ timestamp('2020-03-29T01:30:00Z').getHours('Europe/Paris') ¦ timestamp(0).getHours('Nowhere') ¦ timestamp(0).getMinutes('-00:30')
  timestamp('2020-01-01T00:00:00+05:00').getHours() ¦ timestamp('2020-12-31T00:00:00Z').getDayOfYear() ¦ timestamp(0).getDayOfWeek('-08:00') ¦ timestamp(0).getHours('') ¦ timestamp(0) + timestamp(0)
`;
