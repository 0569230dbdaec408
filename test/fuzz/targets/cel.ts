import { compile } from "../../../internal/cel/environment.ts";
import { decodeUtf8 } from "../../../internal/cel/library/conversions.ts";
import { parse } from "../../../internal/cel/syntax/parser.ts";
import { DYN } from "../../../internal/cel/types.ts";
import { parseDuration, parseTimestamp } from "../../../internal/cel/values/time.ts";
import { TEXT } from "../engine/text.ts";
import { POD } from "../samples.ts";

const ENVIRONMENT = { variables: { self: DYN } };
const EXPRESSIONS = [
  `self.spec.containers.all(c, c.name.matches('^[a-z]+$') && has(c.image)) ? 1u + 0x2u : uint(-3.5e1 * -1.0)`,
  `{"a": [1, 2]}["a"].map(x, x % 2).exists_one(x, x in [1]) || self.?metadata.?name.orValue(r'\\d') == """b\\u00e9"""`,
  `'%s %.2f %d'.format(['a', 1.5, 2]).split(' ', 2).join('-').substring(1, 3).replace('a', 'b').charAt(0) // note`,
  `timestamp('2025-01-02T03:04:05Z').getHours('+05:30') + size(b'\\xff\\001') + [3, 1].max()`,
];

// Each reads its argument with a parser of its own.
const CONVERSIONS = {
  "timestamp(self)": "2025-01-02T03:04:05.678+01:00",
  "duration(self)": "1h2m3.5s",
  "string(bytes(self))": "é",
  "[int(self), int(uint(self)), int(double(self))]": "12",
  "semver(self, true)": "v1.2.3-rc.1+build.5",
  "url(self).getQuery()": "https://example.com/a?b=c%20d&b=e",
  "quantity(self).asApproximateFloat()": "1.5Gi",
  "cidr(self).masked()": "2001:db8::/64",
  "self.format([1.5, 'a'])": "%.2e %s",
  "'abc'.find(self)": "(a|b)+[c-d]{1,2}",
  "timestamp(0).getHours(self)": "Europe/Paris",
};

export const targets = [
  {
    name: "CEL",
    mutator: TEXT,
    seeds: EXPRESSIONS,
    run(source) {
      const { program, error } = compile(source, ENVIRONMENT);
      if (error) throw new Error(`it does not compile: ${error}`);
      return [program.estimateCost(), program.evaluate({ self: POD })];
    },
    covers: [parse],
    refusals: [/does not compile/],
    share: 3,
  },
  ...Object.entries(CONVERSIONS).map(([source, seed]) => {
    const { program } = compile(source, ENVIRONMENT);
    return {
      name: `CEL's ${source}`,
      mutator: TEXT,
      seeds: [seed],
      run(self) {
        const { error } = program.evaluate({ self });
        if (error) throw new Error(`it fails: ${error}`);
      },
      covers: [decodeUtf8, parseDuration, parseTimestamp],
      refusals: [/^it fails/],
      share: 0.3,
    };
  }),
];
