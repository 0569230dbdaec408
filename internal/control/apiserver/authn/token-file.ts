import { hash } from "node:crypto";
import type { User } from "../../../api/user.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { readSettingsText } from "../../../config/settings-file.ts";
import { OperatorError } from "../../../errors/operator-error.ts";

const FIELD = /(?:[ \t]*"((?:[^"]|"")*)"[ \t]*|([^,"]*))(,|$)/y;
// The commas between its groups would let such a line pass, as another token of another user.
const OTHER_SEPARATORS = /^[^\s,";]+[;\t][^\t,";]+[;\t]/;

/** Looks tokens up by their hashes, so that the time taken tells nothing of them. */
export async function loadTokenFile({ path, flag }: NamedFile): Promise<(token: string) => User | undefined> {
  const users = parseTokenFile((await readSettingsText(path, { flag, mayBeAbsent: false })) ?? "", path);
  const byHash = new Map([...users].map(([token, user]) => [hash("sha256", token), user]));
  return (token) => byHash.get(hash("sha256", token));
}

/** Lines of `token,user,uid,"group,group"`. An error never quotes one. */
export function parseTokenFile(text: string, path: string): Map<string, User> {
  const users = new Map<string, User>();
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (/^[\s,]*$|^\s*#/.test(line)) continue;
    const refuse = (problem: string): never => {
      throw new OperatorError(`line ${index + 1} of ${path} ${problem}`, {
        fix: 'write TOKEN,USER,UID or TOKEN,USER,UID,"GROUP1,GROUP2"',
      });
    };
    if (OTHER_SEPARATORS.test(line)) {
      refuse("has semicolons or tabs between its fields: use commas, or put a token that holds them in quotes");
    }
    const [token = "", username = "", uid, groups = "", ...more] = fieldsOf(line) ?? refuse("has a stray quote");
    if (token === "" || username === "" || uid === undefined) refuse("lacks a token, a user or a UID");
    if (/\s/.test(token)) refuse("has a space in its token");
    if (more.some(Boolean)) refuse("has more than four fields: several groups go inside one pair of quotes");
    if (users.has(token)) refuse("repeats an earlier token");
    const names = groups.split(",").map((group) => group.trim());
    users.set(token, { username, uid: uid || undefined, groups: names.filter(Boolean) });
  }
  return users;
}

function fieldsOf(line: string): string[] | undefined {
  const fields: string[] = [];
  for (FIELD.lastIndex = 0; ; ) {
    const [found, quoted, plain = "", separator] = FIELD.exec(line) ?? [];
    if (found === undefined) return undefined;
    fields.push(quoted?.replaceAll('""', '"') ?? plain.trim());
    if (separator === "") return fields;
  }
}
