/** The known name that a mistyped one most likely means. Case, dashes and underscores do not count. */
export function suggest(given: string, known: Iterable<string>): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, "");
  const wanted = plain(given.slice(0, 100));
  const ranked = Array.from(known, (name) => ({ name, edits: editsBetween(wanted, plain(name)) }));
  const [best] = ranked.sort((a, b) => a.edits - b.edits);
  return best !== undefined && best.edits <= Math.min(3, wanted.length / 3) ? best.name : undefined;
}

/** A fix that names the likely spelling, or else the one given. */
export function suggestOr(given: string, known: Iterable<string>, fix: string): string {
  const name = suggest(given, known);
  return name === undefined ? fix : `did you mean ${name}? If not, ${fix}`;
}

/** Two neighbours that have changed places count as one edit. */
function editsBetween(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const replaced = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : replaced;
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replaced, swapped));
    }
  }
  return at(a.length, b.length);
}
