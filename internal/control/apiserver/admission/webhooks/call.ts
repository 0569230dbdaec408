import { randomUUID } from "node:crypto";
import { qualifiedNameErrors } from "../../../../api/names.ts";
import { badRequestError, internalError } from "../../../../api/status.ts";
import { messageOf } from "../../../../errors/inspect.ts";
import { postReview } from "../../outbound/webhook-client.ts";
import { attributesOf } from "../configured/attributes.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { annotate } from "../plugin.ts";
import { denialError, readVerdict, type Verdict } from "./response.ts";
import type { Invocation, Webhook } from "./select.ts";

const REVIEW_VERSIONS = ["v1", "v1beta1"];
// More than an answer's headers or an audit event could hold.
const MAX_NOTES = 1000;

/** Resolves with the patch's text, or with undefined if the call failed and the webhook's policy ignores that. */
export async function callWebhook(
  request: AdmissionRequest,
  invocation: Invocation,
  { mayPatch }: { mayPatch: boolean },
): Promise<string | undefined> {
  const { webhook } = invocation;
  const { name, sideEffects } = webhook;
  if (request.dryRun && sideEffects !== "None" && sideEffects !== "NoneOnDryRun") {
    throw badRequestError(`admission webhook "${name}" does not support dry run`);
  }
  const verdict = await ask(request, invocation, mayPatch).catch((error: unknown) => {
    request.signal.throwIfAborted();
    return failCall(request, webhook, messageOf(error));
  });
  if (verdict === undefined) return undefined;
  for (const [key, value] of Object.entries(verdict.auditAnnotations).slice(0, MAX_NOTES)) {
    if (qualifiedNameErrors(`${name}/${key}`).length === 0) annotate(request, `${name}/${key}`, value);
  }
  for (const warning of verdict.warnings.slice(0, MAX_NOTES)) if (warning !== "") request.warn(warning);
  if (verdict.denial !== undefined) throw denialError(name, verdict.denial);
  return verdict.patch;
}

/** Refuses the request, unless the webhook's failure policy lets it go on. */
export function failCall({ cluster }: AdmissionRequest, { name, failurePolicy }: Webhook, why: string): undefined {
  cluster.log.warn("an admission webhook failed", { webhook: name, failurePolicy, why });
  if (failurePolicy !== "Ignore") throw internalError(`failed calling webhook "${name}": ${why}`);
}

async function ask(request: AdmissionRequest, invocation: Invocation, mayPatch: boolean): Promise<Verdict> {
  const { clientConfig, timeoutSeconds = 10, admissionReviewVersions } = invocation.webhook;
  const version = admissionReviewVersions?.find((it) => REVIEW_VERSIONS.includes(it));
  if (version === undefined) throw new Error("could not create admission objects: it takes neither v1 nor v1beta1");
  const uid = randomUUID();
  const apiVersion = `admission.k8s.io/${version}`;
  const asked = { uid, ...attributesOf(request, invocation.matched), ...invocation.objects };
  const review = { kind: "AdmissionReview", apiVersion, request: asked };
  const call = { clientConfig, review, timeoutSeconds, signal: request.signal };
  const answer = await postReview(request.cluster, call).catch((cause: unknown) => {
    throw new Error(`failed to call webhook: ${messageOf(cause)}`, { cause });
  });
  try {
    return readVerdict(answer, { uid, apiVersion, mayPatch });
  } catch (cause) {
    throw new Error(`received invalid webhook response: ${messageOf(cause)}`, { cause });
  }
}
