/** Rows as a command prints them, in columns. */
export function renderTable(rows: readonly (readonly string[])[]): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const render = (row: readonly string[]): string =>
    row.map((cell, column) => cell.padEnd(widthOf(column))).join("   ");
  return rows.map((row) => render(row).trimEnd()).join("\n");
}
