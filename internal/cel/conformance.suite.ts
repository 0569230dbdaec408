import { tests } from "@bufbuild/cel-spec/testdata/conformance.js";

/** The cases of github.com/google/cel-spec, as @bufbuild/cel-spec packages them. */
export const CASES = tests.suites.flatMap((file) =>
  (file.suites ?? []).flatMap((section) =>
    (section.tests ?? []).map(({ original }) => ({ ...original, id: `${file.name}/${section.name}/${original.name}` })),
  ),
);

const named = (pattern: RegExp) => (it) => pattern.test(it.id);
const oneOf = (...patterns: string[]) => named(new RegExp(`^(${patterns.join("|")})$`));

/** Each case that is not run falls under the first of these that matches it. */
export const LEFT_OUT = [
  {
    reason: "Kubernetes does not have this library",
    matches: named(/^(block_ext|encoders_ext|math_ext|proto2_ext)\//),
    count: 258,
  },
  {
    reason: "proa builds no protobuf message, and Kubernetes passes none in",
    matches: (it) =>
      /^(proto2|proto3|enums|dynamic|wrappers)\//.test(it.id) ||
      /TestAllTypes|google\.protobuf\.\w+\{|google\.protobuf\.(?!Duration|Timestamp)|"wrapper"/.test(
        JSON.stringify(it),
      ),
    count: 663,
  },
  {
    reason: "Kubernetes sets no container, and lets nobody declare a function",
    matches: (it) => it.container !== undefined || it.typeEnv?.some((declared) => declared.function),
    count: 7,
  },
  {
    reason: "it runs only with the type checker off, and Kubernetes always checks",
    matches: oneOf(
      "basic/variables/unbound_is_runtime_error",
      "basic/functions/unbound_is_runtime_error",
      "comparisons/eq_literal/(not_eq_list_length|eq_mixed_types|eq_list_elem_mixed_types)",
      "comparisons/ne_literal/ne_mixed_types",
      "logic/(conditional/mixed_type|(AND|OR)/short_circuit_type_.*)",
      "parse/receiver_function_names/.*",
    ),
    count: 28,
  },
  {
    reason: "Kubernetes does not allow field names in backticks",
    matches: named(/^fields\/quoted_map_fields\//),
    count: 6,
  },
  {
    reason: "Kubernetes has an older `format`, which writes these otherwise",
    matches: (it) =>
      it.id.startsWith("string_ext/format/") &&
      /scientific notation|infinity support|NaN support for decimal|(list|map) support|for (lists|maps)/.test(it.id),
    count: 18,
  },
  {
    reason: "Kubernetes gives another result, and proa gives Kubernetes's",
    matches: oneOf(
      "fields/qualified_identifier_resolution/map_(key_float|key_null|value_repeat_key.*)",
      "fields/map_fields/map_bad_key_type_(or_true|and_false)",
      "optionals/optionals/map_(null_entry_no_such_key|present_key_invalid_field)",
      "string_ext/value_errors/(last)?indexof_out_of_range",
      "timestamps/duration_converters/get_milliseconds",
      "type_deductions/legacy_nullable_types/null_assignable_to_abstract_parameter_candidate",
    ),
    count: 12,
  },
];

/** What can be put to upstream as it is written: that shows the last four reasons to be true. */
export function standaloneExpressions({ leftOutOnly }: { leftOutOnly: boolean }): string[] {
  const reasons = [...LEFT_OUT.slice(-4), ...(leftOutOnly ? [] : [undefined])];
  return CASES.filter((it) => !it.typeEnv && reasons.includes(reasonToLeaveOut(it))).map(({ expr }) => expr);
}

export function reasonToLeaveOut(testCase) {
  return LEFT_OUT.find(({ matches }) => matches(testCase));
}
