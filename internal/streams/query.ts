import { badRequestError } from "../api/status.ts";

/** As Kubernetes reads a flag: anything but "0" and "false" is true, even an empty value. */
export function readFlag(query: URLSearchParams, name: string): boolean {
  return !/^(0|false)$/i.test(query.get(name) ?? "0");
}

export function readInteger(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  const failure = `strconv.ParseInt: parsing ${JSON.stringify(text)}`;
  if (!/^[+-]?\d+$/.test(text)) throw badRequestError(`${failure}: invalid syntax`);
  if (BigInt.asIntN(64, BigInt(text)) !== BigInt(text)) throw badRequestError(`${failure}: value out of range`);
  // No log is long enough to tell the difference.
  return Math.min(Number(text), Number.MAX_SAFE_INTEGER);
}

export function readPorts(query: URLSearchParams, name: string): number[] {
  return query
    .getAll(name)
    .flatMap((list) => list.split(","))
    .map((text) => {
      if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
      throw badRequestError(`${JSON.stringify(text)} is not a port: give a number from 1 to 65535`);
    });
}
