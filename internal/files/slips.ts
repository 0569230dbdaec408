// What a parser's own words do not name.
const SLIPS: [RegExp, string][] = [
  [/^```/, "remove the lines of ``` around the text"],
  [/\u00a0/, "there is a no-break space here: type a plain one"],
  [/^\s*\/[/*]/, "only # starts a comment"],
  [/^(?:<{7}|={7}|>{7})/, "resolve the merge conflict"],
  [/\{\{/, "this looks like a template: render it first"],
  [/^deficient indentation$/, "close the bracket or quote that is open above"],
];

/** A parser's reason, with advice if the first line, or the one that it stopped at (from 1), shows a common slip. */
export function withAdvice(reason: string, lines: readonly string[], line: number): string {
  const nearby = [...lines.slice(0, 1), ...lines.slice(Math.max(0, line - 2), line), reason];
  const [, advice] = SLIPS.find(([pattern]) => nearby.some((it) => pattern.test(it))) ?? [];
  return advice === undefined ? reason : `${reason}: ${advice}`;
}

/** The same for a message of `readYaml`. Any other stays as it is. */
export function explainYamlError(message: string, text: string): string {
  const [, line, reason = ""] = /yaml: line (\d+): (.*)/s.exec(message) ?? [];
  return line === undefined ? message : `line ${line}: ${withAdvice(reason, text.split(/\r\n?|\n/), Number(line))}`;
}
