const VERBS = new Map([
  ["GET", "get"],
  ["HEAD", "get"],
  ["POST", "create"],
  ["PUT", "update"],
  ["PATCH", "patch"],
  ["DELETE", "delete"],
]);

/** The verb that a request for one object is authorised by. Empty for a method that has none. */
export function verbOf(method: string | undefined): string {
  return VERBS.get(method ?? "") ?? "";
}
