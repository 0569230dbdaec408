import { own } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { parseUrl } from "../../../net/url.ts";

/** The Kubernetes project's own groups need a link to their review, or an admission that there was none. */

export const APPROVAL = "api-approved.kubernetes.io";

export function isProtectedGroup(group: string): boolean {
  return /(?:^|\.)(?:k8s|kubernetes)\.io$/.test(group);
}

export function approvalOf({ metadata }: KubeObject): "missing" | "given" | "malformed" {
  const text = own(metadata.annotations, APPROVAL);
  if (!text) return "missing";
  const url = parseUrl(text);
  return text.startsWith("unapproved") || (url?.scheme && url.host) ? "given" : "malformed";
}
