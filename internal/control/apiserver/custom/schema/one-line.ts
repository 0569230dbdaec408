export const LINE_BREAK = /[\n\r]/;

export function isOneLine(text: string): boolean {
  return text !== "" && !LINE_BREAK.test(text);
}
