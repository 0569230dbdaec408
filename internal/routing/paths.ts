/**
 * A backend may read one path in many spellings, and a rule must not be got round by another. So requests and rules
 * are compared in one form.
 */

/** Decodes what needed no escape, and resolves `.` and `..`. This is what a backend is sent. */
export function normalisePath(path: string): string {
  if (!/%|\/\./.test(path)) return path;
  const decoded = path.replace(/%[\da-f]{2}/gi, (escaped) => {
    const char = String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
    return /[\w.~-]/.test(char) ? char : escaped;
  });
  const segments = decoded.split("/").slice(1);
  const kept: string[] = [];
  for (const segment of segments) {
    if (segment === "..") kept.pop();
    else if (segment !== ".") kept.push(segment);
  }
  if (/^\.\.?$/.test(segments.at(-1) ?? "")) kept.push("");
  return `/${kept.join("/")}`;
}

/** Takes a normal path, and also reads several slashes as one. */
export function pathToMatch(normal: string): string {
  return normal.replace(/\/{2,}/g, "/").replace(/%[\da-f]{2}/gi, (escaped) => escaped.toUpperCase());
}

/** Whether a backend that decodes an escaped slash, or takes a backslash or `;` loosely, would climb out of the path. */
export function hidesClimb(normal: string): boolean {
  return normal.includes("..") && /(?:\/|\\|%2f|%5c)\.\.(?:\/|\\|;|%2f|%5c|$)/i.test(normal);
}
