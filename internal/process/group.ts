import { OperatorError } from "../errors/operator-error.ts";
import { readTextIfPresent } from "../files/read.ts";
import { run } from "./run.ts";

/** The number of a group that a flag gives by name or number. */
export async function groupIdOf(flag: string, group: string): Promise<number> {
  if (/^\d{1,9}$/.test(group)) return Number(group);
  // getent also knows a directory service's groups, but not every host has it.
  const table = await run("getent", ["group", "--", group], { timeoutMs: 10_000 }).then(
    ({ stdout }) => stdout,
    () => readTextIfPresent("/etc/group"),
  );
  const rows = (table ?? "").split("\n").map((line) => line.split(":"));
  const id = rows.find(([name]) => name === group)?.[2];
  if (id !== undefined) return Number(id);
  throw new OperatorError(`${flag} ${JSON.stringify(group)} is no group on this host`, {
    fix: 'make it with "groupadd", or give a number',
  });
}
