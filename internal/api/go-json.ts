import { compareBytes, isRecord } from "./json.ts";

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

/** JSON as Go writes it: keys in order, and HTML's characters escaped. Other programs compare this text as it is. */
export function goJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goJson).join(",")}]`;
  if (isRecord(value)) {
    const keys = Object.keys(value).sort(compareBytes);
    return `{${keys.map((key) => `${goJson(key)}:${goJson(value[key])}`).join(",")}}`;
  }
  return goStructJson(value);
}

/** As `goJson`, for what Go holds as a struct: keys stay in the order given. */
export function goStructJson(value: unknown): string {
  return escapeAsGo(JSON.stringify(value ?? null));
}

export function escapeAsGo(json: string): string {
  return json.replace(ESCAPED_BY_GO, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
