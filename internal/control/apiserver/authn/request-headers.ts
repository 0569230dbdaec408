import { unescape as decodePercent } from "node:querystring";
import { own, setOwn } from "../../../api/json.ts";
import { asAuthenticated, type User } from "../../../api/user.ts";
import type { FrontProxyArguments } from "../../../config/authentication-arguments.ts";
import type { Exchange } from "../http/exchange.ts";
import type { Presented } from "./certificate.ts";

/** The user that a front proxy names in headers, if its certificate vouches for it. They are then not passed on. */
export function takeProxiedUser(
  request: Pick<Exchange, "headers" | "rawHeaders">,
  presented: Presented | undefined,
  { allowedNames, headers }: FrontProxyArguments,
): User | undefined {
  if (!presented?.isFromFrontProxyCa) return undefined;
  if (allowedNames.length > 0 && !allowedNames.includes(presented.commonName)) return undefined;
  const given = headerPairs(request.rawHeaders);
  const take = (wanted: string): string[] => {
    delete request.headers[wanted];
    return given.flatMap(([name, value]) => (name === wanted && value !== "" ? value : []));
  };
  const [[username], [uid], groups = []] = [
    headers.username.flatMap(take),
    headers.uid.flatMap(take),
    headers.groups.flatMap(take),
  ];
  const extra: Record<string, string[]> = {};
  for (const [name, value] of given) {
    const prefix = headers.extraPrefixes.find((it) => name.startsWith(it));
    if (prefix === undefined) continue;
    const key = decodePercent(name.slice(prefix.length));
    setOwn(extra, key, [...(own(extra, key) ?? []), value]);
    delete request.headers[name];
  }
  return username === undefined ? undefined : asAuthenticated({ username, uid, groups, extra });
}

/** Names in lower case, and values as UTF-8. Repeated headers stay apart, since a group's name may hold a comma. */
export function headerPairs(rawHeaders: readonly string[]): [name: string, value: string][] {
  return Array.from({ length: rawHeaders.length / 2 }, (_, index) => [
    rawHeaders[index * 2]?.toLowerCase() ?? "",
    Buffer.from(rawHeaders[index * 2 + 1] ?? "", "latin1").toString(),
  ]);
}
