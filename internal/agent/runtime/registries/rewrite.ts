import { RE2JS } from "re2js";

/** An image's new path, or undefined if the rule does not match. */
export type Rewrite = (path: string) => string | undefined;

const REFERENCE = /\$(?:\$|\{(\w+)\}|(\w+))/g;

/** The pattern and the replacement are Go's. Throws if either is wrong. */
export function compileRewrite(pattern: string, replacement: string): Rewrite {
  const expression = RE2JS.compile(pattern);
  const groupOf = (name: string): number => {
    const group = /^\d+$/.test(name) ? Number(name) : expression.namedGroups()[name];
    if (typeof group === "number" && group <= expression.groupCount()) return group;
    // Go would put nothing in its place, and "$1x" is an easy slip.
    throw new Error(`the pattern has no group "${name}"; braces, as in \${1}, end a group's name`);
  };
  const expand = (textOf: (group: number) => string | null): string =>
    replacement.replace(REFERENCE, (whole, braced, bare) =>
      whole === "$$" ? "$" : (textOf(groupOf(braced ?? bare)) ?? ""),
    );
  expand(() => "");

  return (path) => {
    const matcher = expression.matcher(path);
    let rewritten = "";
    let end: number | undefined;
    while (matcher.find()) {
      // Go skips an empty match right after another, so "(.*)" matches once.
      if (matcher.end() === end) continue;
      rewritten += path.slice(end ?? 0, matcher.start()) + expand((group) => matcher.group(group));
      end = matcher.end();
    }
    return end === undefined ? undefined : rewritten + path.slice(end);
  };
}
