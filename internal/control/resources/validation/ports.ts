import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { NameRule } from "../../../api/names.ts";
import { checkName, checkRange } from "./basics.ts";
import { requiredOneOf } from "./combinators.ts";

export const PROTOCOLS = ["SCTP", "TCP", "UDP"];

/** An empty protocol is missing. */
export const checkProtocol = requiredOneOf(...PROTOCOLS);

/** An unset number passes. */
export function checkPortNumber(path: string, port: number | undefined | null): FieldError[] {
  return checkRange(path, port, 1, 65535);
}

export function checkPortNumberOrName(path: string, port: number | string): FieldError[] {
  if (typeof port !== "string") return checkPortNumber(path, port);
  if (/^\d+$/.test(port)) return [invalid(path, port, "must be a port's name, or a number without quotes")];
  return checkName(path, port, portNameErrors);
}

const PORT_NAME_RULES: [broken: (name: string) => boolean, why: string][] = [
  [(name) => Buffer.byteLength(name) > 15, "must be no more than 15 characters"],
  [(name) => !/^[-a-z0-9]+$/.test(name), "must use only a-z, 0-9 and '-'"],
  [(name) => !/[a-z]/.test(name), "needs a letter, so that it is not taken for a number"],
  [(name) => name.includes("--"), "must not have two hyphens in a row"],
  [(name) => name.startsWith("-") || name.endsWith("-"), "must not start or end with a hyphen"],
];

/** An IANA service name, as a container's port has. */
export const portNameErrors: NameRule = (name) =>
  PORT_NAME_RULES.filter(([broken]) => broken(name)).map(([, why]) => why);
