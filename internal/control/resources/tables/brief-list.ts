export const SHOWN_ITEMS = 3;

/** The first few items, and how many of `total` are left out: `a,b,c + 2 more...`. */
export function briefList(items: readonly string[], total = items.length): string {
  const shown = items.slice(0, SHOWN_ITEMS).join(",");
  return total > SHOWN_ITEMS ? `${shown} + ${total - SHOWN_ITEMS} more...` : shown;
}
