/** A review's explanations are our own words, except for why RBAC allows, and its rules come in no set order. */
export function hideWording({ body: { status } }) {
  if (typeof status !== "object") return;
  for (const key of ["error", "evaluationError"]) if (status[key]) status[key] = "(text)";
  if (status.reason && !status.reason.startsWith("RBAC: allowed by ")) status.reason = "(text)";
  for (const key of ["resourceRules", "nonResourceRules"]) {
    if (status[key]) status[key] = status[key].map((rule) => JSON.stringify(rule)).sort();
  }
}

/** The two administrators have different names and certificates. */
export function hideCaller({ body: { status } }) {
  if (status?.userInfo === undefined) return;
  status.userInfo = { ...status.userInfo, username: "(admin)", extra: Object.keys(status.userInfo.extra ?? {}) };
}
