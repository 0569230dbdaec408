/** The formats of strings that are checked, without their dashes. Any other is ignored. */
export const FORMAT_NAMES = [
  "bsonobjectid",
  "byte",
  "cidr",
  "creditcard",
  "date",
  "datetime",
  "duration",
  "email",
  "hexcolor",
  "hostname",
  "ipv4",
  "ipv6",
  "isbn",
  "isbn10",
  "isbn13",
  "mac",
  "password",
  "rgbcolor",
  "ssn",
  "uri",
  "uuid",
  "uuid3",
  "uuid4",
  "uuid5",
] as const;

export type FormatName = (typeof FORMAT_NAMES)[number];

export function knownFormat(format: string): FormatName | undefined {
  const name = format.replaceAll("-", "");
  return FORMAT_NAMES.find((known) => known === name);
}
