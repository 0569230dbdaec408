import { parseRfc3339 } from "./time.ts";

/** The formats of OpenAPI that both a schema's `format` and CEL's `format` library name. */

export const isUuid = (text: string): boolean => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text);
export const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text);
export const isDate = (text: string): boolean => parseRfc3339(`${text}T00:00:00Z`) !== undefined;

export function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t");
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/.test(time);
}
