import { randomUUID } from "node:crypto";
import { apiVersionOf } from "../../../api/object.ts";
import { internalError, StatusError } from "../../../api/status.ts";
import type { ApiRequest, Outcome } from "../request.ts";
import type { Auditor } from "./auditor.ts";

/** Records a call from a component in this process as if it had come over loopback. A watch ends with `finish`. */
export async function auditLocalCall(
  auditor: Auditor,
  request: ApiRequest,
  dispatch: (request: ApiRequest) => Promise<Outcome>,
): Promise<{ outcome: Outcome; finish?(): Promise<void> }> {
  const { access, user, userAgent } = request;
  const about = { auditID: randomUUID(), requestURI: uriOf(request), sourceIPs: ["127.0.0.1"] };
  const audit = auditor.begin({ ...about, access, user, userAgent });
  if (audit === undefined) return { outcome: await dispatch(request) };
  await audit.emit("RequestReceived");
  try {
    const outcome = await dispatch({ ...request, audit });
    audit.noteOutcome(outcome);
    const finish = () => audit.emit("ResponseComplete", outcome.type === "object" ? outcome.code : 200);
    await (outcome.type === "watch" ? audit.emit("ResponseStarted", 200) : finish());
    return outcome.type === "watch" ? { outcome, finish } : { outcome };
  } catch (error) {
    const refusal = error instanceof StatusError ? error : internalError("the call failed");
    audit.noteStatus(refusal.toStatus());
    await audit.emit("ResponseComplete", refusal.code);
    throw error;
  }
}

function uriOf({ access, query }: ApiRequest): string {
  const { group, verb, namespace, plural, name, subresource } = access;
  const scope = namespace === "" || plural === "namespaces" ? [] : ["namespaces", namespace];
  const named = verb === "list" || verb === "watch" ? [] : [name, subresource];
  const rest = [...scope, plural, ...named].filter(Boolean).map(encodeURIComponent).join("/");
  return `/${group === "" ? "api" : "apis"}/${apiVersionOf(access)}/${rest}${query.size > 0 ? `?${query}` : ""}`;
}
