/** Names, labels and other short ASCII texts repeat from object to object. Those that are met again are shared. */

export const MAX_SHORT_BYTES = 48;
const SLOTS = 2048;
const texts = new Array<string>(SLOTS).fill("");

export function readShortText(buffer: Buffer, start: number, end: number): string {
  let [hash, allBits] = [0, 0];
  for (let at = start; at < end; at++) {
    const byte = buffer[at] as number;
    hash = (Math.imul(hash, 31) + byte) | 0;
    allBits |= byte;
  }
  if (allBits >= 0x80) return buffer.toString("utf8", start, end);
  const slot = (hash ^ (hash >>> 11)) & (SLOTS - 1);
  const known = texts[slot] as string;
  let at = known.length === end - start ? start : end + 1;
  while (at < end && known.charCodeAt(at - start) === buffer[at]) at++;
  if (at === end) return known;
  const text = buffer.toString("latin1", start, end);
  texts[slot] = text;
  return text;
}
