import { lines } from "./lines.ts";

const each = (texts: string, ...templates: string[]) =>
  texts.split(" ").flatMap((text) => templates.map((template) => template.replaceAll("$", () => `'${text}'`)));

export const STRINGS = lines`
  'a😀b'.size() ¦ 'a😀b'.charAt(1) ¦ 'ab'.charAt(2) ¦ 'ab'.charAt(3) ¦ 'a😀b'.indexOf('b') ¦ 'ab'.indexOf('b', 2) ¦ 'ab'.indexOf('b', 3) ¦ 'ab'.indexOf('b', -1)
  'ab'.indexOf('', 2) ¦ 'ab'.indexOf('', 5) ¦ 'ab'.indexOf('', -1) ¦ ''.indexOf('a') ¦ 'aba'.lastIndexOf('a', 1) ¦ 'aba'.lastIndexOf('a', 3) ¦ 'aba'.lastIndexOf('a', -1)
  'a😀'.lastIndexOf('') ¦ ''.lastIndexOf('a') ¦ 'ab'.lastIndexOf('', 9) ¦ 'ÀB'.lowerAscii() ¦ 'àb'.upperAscii() ¦ '\u0085 a\u2003\n'.trim() ¦ '\ufeffa'.trim().size()
  'a😀b'.substring(1, 2) ¦ 'ab'.substring(2) ¦ 'ab'.substring(3) ¦ 'ab'.substring(1, 0) ¦ 'aaa'.replace('a', '$&', 2) ¦ 'a😀'.replace('', '-') ¦ 'ab'.replace('', '-', 2) ¦ 'a'.replace('a', 'b', 0)
  'a,b,c'.split(',', 2) ¦ 'a,b'.split(',', 0) ¦ 'a😀b'.split('') ¦ 'abc'.split('', 2) ¦ ''.split(',') ¦ ''.split('') ¦ ['a', 'b'].join() ¦ [].join('-') ¦ [1].join() ¦ dyn([1]).join() ¦ strings.quote('a"\n\a')
  '%s %d'.format(['a', 1]) ¦ '%s'.format([]) ¦ '%s'.format([1, 2]) ¦ '%s'.format(dyn([1, 2])) ¦ '%d'.format(['a']) ¦ '%d'.format([dyn('a')]) ¦ '%d'.format([1.5]) ¦ '%'.format([1]) ¦ '%q'.format([1]) ¦ '100%%'.format([])
  '%f'.format([1234567.891]) ¦ '%.0f %.0f %.1f'.format([0.5, 2.5, 0.25]) ¦ '%.2f'.format([-0.001]) ¦ '%f'.format([-0.0]) ¦ '%f'.format([1]) ¦ '%f'.format([dyn(1)]) ¦ '%f'.format(['NaN']) ¦ '%f'.format(['a']) ¦ '%f'.format([1.0 / 0.0]) ¦ '%.1f'.format([1e22])
  '%e'.format([1052.032911275]) ¦ '%.2e'.format([0.00012]) ¦ '%.f'.format([1.0]) ¦ '%.2s'.format(['abc']) ¦ '%5d'.format([1]) ¦ '%x %X %o %b %b'.format([255, 'é', 8u, -5, true]) ¦ '%x'.format([1.0])
  '%s'.format([{'b': [1.5], 'a': [2.0]}]) ¦ '%s'.format([[b'a', duration('90s'), null, int]]) ¦ '%s'.format([1e6]) ¦ '%s'.format([optional.of(1)]) ¦ '%s'.format([[optional.of(1)]]) ¦ '%s'.format([request.kind])
  '%s'.format([{1.5: 1}]) ¦ '%s'.format([quantity('1')]) ¦ '%s'.format([null]) ¦ '%s'.format([['\x01\x7f\u00a0é']])
  'a'.matches('(') ¦ matches('a', '(') ¦ matches('(', 'a') ¦ 'a'.matches('(' + '') ¦ 'a'.find('(') ¦ 'a'.findAll('[') ¦ 'a'.matches('(?=a)') ¦ 'aa'.matches('(a)\\1') ¦ 'a'.matches('a{1001}') ¦ 'a'.matches('(?<!b)a')
  'A'.matches('(?i)^a$') ¦ 'a'.matches('^[[:alpha:]]$') ¦ 'é'.matches('^\\pL$') ¦ 'é'.matches('\\w') ¦ '😀'.matches('^.$') ¦ 'a\n'.matches('a$') ¦ 'a'.matches('(?P<n>a)(?<m>)') ¦ 'a'.matches('\\Z') ¦ 'a'.matches('a++') ¦ 'a'.matches('\\C')
  'a12b3'.find('[0-9]+') ¦ 'a'.find('b') ¦ 'a12b3'.findAll('[0-9]') ¦ 'a12b3'.findAll('[0-9]', 2) ¦ 'a1'.findAll('1', 0) ¦ 'baac'.findAll('a*') ¦ 'a😀'.findAll('') ¦ ''.findAll('')
`;

export const LISTS = lines`
  [1, 2].isSorted() ¦ ['b', 'a'].isSorted() ¦ [].isSorted() ¦ [[1]].isSorted() ¦ [dyn(1), dyn('a')].isSorted() ¦ [1, 2].sum() ¦ [].sum() ¦ [1.5].sum() ¦ ['a'].sum() ¦ [duration('1s')].sum()
  [1.5].filter(x, false).sum() ¦ [dyn(1), dyn(1.5)].sum() ¦ [9223372036854775807, 1].sum() ¦ [2, 1].min() ¦ ['a', 'b'].max() ¦ [].min() ¦ [dyn(1), dyn(0.5)].min() ¦ [dyn(1), dyn('a')].max() ¦ [true].min()
  [1, 2, 1].indexOf(1) ¦ [1, 2, 1].lastIndexOf(1) ¦ [1].indexOf(2) ¦ [1].indexOf('a') ¦ dyn('ab').indexOf('b') ¦ dyn(['b']).indexOf('b') ¦ [[1]].indexOf([1]) ¦ [1].contains(1)
  sets.contains([1, 2], [2]) ¦ sets.contains([], []) ¦ sets.contains([1], ['a']) ¦ sets.equivalent([1, 1], [1]) ¦ sets.intersects([1], [dyn(1.0)]) ¦ sets.intersects([1], []) ¦ sets.contains(1, 1)
`;

export const URLS = [
  ...each(
    "https://a.test:80/a%2fb/é?k=a+b&k=%41&e&x=%zz&s=1;2#f /a /a?b //a/b a a/b a:b * https:// HTTP://A.test https://u:p@[::1]:1/ https://[fe80::1%25e]/ " +
      "https://a:b https://a:1:2/ https://[::1 https://[a]/ https://a/%zz https://a%20b https://é.test/ https://a/#%zz https://a#f ://a https://a/b^c%2f https://a\\\\b",
    "isURL($)",
    "[url($)].map(u, [u.getScheme(), u.getHost(), u.getHostname(), u.getPort(), u.getEscapedPath()])",
    "url($).getQuery()",
  ),
  ...lines`isURL('') ¦ url('/a b').getEscapedPath() ¦ url('/a') == url('/a') ¦ url('/a') == url('/b') ¦ string(url('/a')) ¦ url('/').host ¦ url('/') == null`,
];

export const NETWORKS = [
  ...each(
    "1.2.3.4 01.2.3.4 1.2.3 0.0.0.0 127.1.0.1 169.254.1.1 224.0.0.9 224.1.0.1 255.255.255.255 :: ::1 ::ffff:1.2.3.4 ::1.2.3.4 fe80::1 fe80::1%e ff02::1 ff05::1 2001:DB8::0:1 1:0:0:2:0:0:0:3",
    "isIP($)",
    "ip.isCanonical($)",
    "string(ip($)) + string(ip($).family())",
    "[ip($)].map(a, [a.isUnspecified(), a.isLoopback(), a.isLinkLocalMulticast(), a.isLinkLocalUnicast(), a.isGlobalUnicast()])",
  ),
  ...each(
    "10.0.0.0/8 10.1.2.3/8 10.0.0.0/33 10.0.0.0/08 10.0.0.0 0.0.0.0/0 fd00::1/64 ::ffff:1.2.3.4/120",
    "isCIDR($)",
    "[cidr($)].map(c, [string(c), string(c.ip()), string(c.masked()), string(c.prefixLength())])",
    "[cidr($)].map(c, [c.containsIP('10.9.9.9'), c.containsIP(ip('fd00::9')), c.containsCIDR('10.1.0.0/16'), c == c.masked()])",
    "cidr('10.0.0.0/8').containsCIDR($)",
  ),
  ...lines`ip('::1') == ip('0::1') ¦ ip('::1') == cidr('::1/128') ¦ cidr('::/0').containsIP('a') ¦ ip('::1').isCanonical() ¦ size(ip('::1')) ¦ ip('::1') < ip('::2')`,
];

export const QUANTITIES = [
  ...each(
    "1 0 -1 1.0 1000m 1.5k 1.5 100m 1Ki 1.5Gi 1Ti 10Ti 100Gi 1Pi 1Ei 9E 10E 1e3 1e-3 1E3 1K 1KB m . +1 1e 999999999999999999 9223372036854775807 0.1n",
    "isQuantity($)",
    "quantity($).isInteger()",
    "quantity($).asInteger()",
    "string(quantity($).asApproximateFloat())",
  ),
  ...lines`
    isQuantity('') ¦ sign(quantity('-1')) ¦ quantity('-1').sign() ¦ quantity('1') == quantity('1000m') ¦ quantity('1') < quantity('2') ¦ quantity(1) ¦ string(quantity('1'))
    quantity('1Ki').compareTo(quantity('1k')) ¦ quantity('1').isLessThan(quantity('2')) ¦ quantity('1').isGreaterThan(1) ¦ quantity('1k').add(5).sub(quantity('2')).asInteger()
    quantity('500m').add(quantity('500m')).isInteger() ¦ quantity('9E').add(quantity('9E')).isInteger() ¦ quantity('0m').add(1).isInteger() ¦ dyn(quantity('1')) == 1 ¦ dyn(quantity('1')) != 1
  `,
];

export const VERSIONS = [
  ...each(
    "1.2.3 v1.2.3 1.2 1 01.02.03 1.2.3-rc.1+b.01 1.2.3-01 1.2.3- 1.2.3+ 1.2.3-a..b 1.2-rc 1.2.3.4 1.2.0-rc v 1..3 1.2.-rc 1.0.00-a",
    "[isSemver($), isSemver($, true), isSemver($, false)]",
    "[semver($, true)].map(v, [v.major(), v.minor(), v.patch()])",
  ),
  ...each(
    "1.0.0 1.0.0+b 1.0.0-1 1.0.0-a 1.0.0-a.2 1.0.0-a.10 1.0.0-a.2.0 1.0.0-B 0.10.0",
    "semver($).compareTo(semver('1.0.0-a.2'))",
  ),
  ...lines`semver('1.0.0+a') == semver('1.0.0') ¦ semver('1.0.0').isLessThan(semver('1.0.1')) ¦ semver('1.0.0').isGreaterThan(quantity('1')) ¦ semver('1')`,
];

const NAMES = "dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix dns1123SubdomainPrefix";
export const FORMAT_NAMES = `${NAMES} dns1035LabelPrefix labelValue uri uuid byte date datetime`.split(" ");

export const FORMATS = [
  ...each(
    " a 1a a- - A- a.b a.- a/B a_b /a a:b YQ== YQ= 2020-02-29 2021-02-29 2020-01-01T00:00:00Z 2020-01-01t23:59:59.5+01:00 2020-01-01T00:00:00 123e4567-e89b-12d3-a456-426614174000 123E4567E89B12D3A456426614174000",
    `${JSON.stringify(FORMAT_NAMES)}.filter(name, !format.named(name).value().validate($).hasValue())`,
  ),
  ...lines`format.named('nope').hasValue() ¦ format.nope() ¦ format.uuid() == format.named('uuid').value() ¦ format.uuid() == format.uri() ¦ format.dns1123Label().validate('A').value().size()`,
];
