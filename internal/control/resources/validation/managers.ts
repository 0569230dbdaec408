import { type FieldError, invalid, tooLong } from "../../../api/field-error.ts";
import type { ManagedFieldsEntry } from "../../../api/generated/meta-v1.ts";
import { checkEach } from "./basics.ts";

const MAX_MANAGER_BYTES = 128;
const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const MAX_SUBRESOURCE_BYTES = 256;

/** The names in entries that a client wrote. Entries that cannot be read never get this far. */
export function checkManagers(path: string, entries: ManagedFieldsEntry[] | undefined): FieldError[] {
  return checkEach(path, entries, (at, { manager = "", subresource = "" }) => [
    ...checkManagerName(`${at}.manager`, manager),
    ...checkBytes(`${at}.subresource`, subresource, MAX_SUBRESOURCE_BYTES),
  ]);
}

export function checkManagerName(path: string, name: string): FieldError[] {
  return [
    ...checkBytes(path, name, MAX_MANAGER_BYTES),
    ...(name.search(UNPRINTABLE) >= 0 ? [invalid(path, name, "must have printable characters alone")] : []),
  ];
}

/** The first word of a user agent, made a valid name. */
export function managerOfAgent(userAgent: string): string {
  const name = (userAgent.split("/", 1)[0] ?? "").replace(UNPRINTABLE, "");
  if (Buffer.byteLength(name) <= MAX_MANAGER_BYTES) return name;
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(MAX_MANAGER_BYTES)).read);
}

function checkBytes(path: string, text: string, max: number): FieldError[] {
  return Buffer.byteLength(text) > max ? [tooLong(path, max)] : [];
}
