/** One expression a line, or several with ` ¦ ` between them. Backslashes are CEL's own. */
export function lines({ raw }: TemplateStringsArray): string[] {
  const cells = raw.join("").split(/\n| ¦ /);
  return cells.map((it) => it.trim()).filter((it) => it !== "");
}
