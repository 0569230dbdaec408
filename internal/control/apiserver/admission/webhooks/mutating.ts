import { DecodeError } from "../../../../api/codec/decode-error.ts";
import { readJson } from "../../../../api/codec/json-text.ts";
import type { MutatingWebhookConfiguration } from "../../../../api/generated/admissionregistration-v1.ts";
import { clone, type JsonObject, semanticEqual } from "../../../../api/json.ts";
import { internalError, StatusError } from "../../../../api/status.ts";
import { messageOf } from "../../../../errors/inspect.ts";
import { applyJsonPatch, readOperations } from "../../patch/json-patch.ts";
import type { Registry } from "../../registry/registry.ts";
import { replaceObject } from "../configured/objects.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { annotate } from "../plugin.ts";
import { callWebhook, failCall } from "./call.ts";
import { type Invocation, selectWebhook, type Webhook } from "./select.ts";

/**
 * Calls those that match, in turn. If one changes the object there is a second round: the built-in plugins, and then
 * each webhook that asks for it and has not seen the object as it is now.
 */
export async function callMutatingWebhooks(
  request: AdmissionRequest,
  registry: Registry,
  configurations: readonly MutatingWebhookConfiguration[],
  rerunBuiltIn: () => Promise<void>,
): Promise<void> {
  const all = configurations.flatMap(({ metadata, webhooks = [] }) =>
    webhooks.map((webhook) => ({ configuration: metadata.name, webhook })),
  );
  let changes = 0;
  /** For each that may be called again, the number of changes that it has seen. */
  const seen = new Map<Webhook, number>();
  const callRound = async (round: number): Promise<void> => {
    for (const [index, { configuration, webhook }] of all.entries()) {
      if (round > 0 && (seen.get(webhook) ?? changes) === changes) continue;
      const invocation = await selectWebhook(request, registry, webhook);
      if (invocation === undefined) continue;
      if (await mutateBy(request, invocation, { configuration, place: `round_${round}_index_${index}` })) changes++;
      if (webhook.reinvocationPolicy === "IfNeeded") seen.set(webhook, changes);
    }
  };
  await callRound(0);
  if (changes === 0) return;
  const before = clone(request.object);
  await rerunBuiltIn();
  if (!semanticEqual(before, request.object)) changes++;
  await callRound(1);
}

/** Resolves with whether the object changed. */
async function mutateBy(
  request: AdmissionRequest,
  invocation: Invocation,
  { configuration, place }: { configuration: string; place: string },
): Promise<boolean> {
  const { webhook } = invocation;
  const text = await callWebhook(request, invocation, { mayPatch: true });
  const patch = text === undefined ? undefined : readPatch(request, webhook, text);
  const mutated = patch !== undefined && patch.length > 0 && (await applyPatch(request, invocation, patch));
  const note = (prefix: string, value: string): void =>
    annotate(request, `${prefix}.webhook.admission.k8s.io/${place}`, value);
  const source = { configuration, webhook: webhook.name };
  note("mutation", JSON.stringify({ ...source, mutated }));
  if (patch === undefined) note("failed-open.mutation", webhook.name);
  else if (patch.length > 0) note("patch", JSON.stringify({ ...source, patch, patchType: "JSONPatch" }));
  return mutated;
}

function readPatch(request: AdmissionRequest, webhook: Webhook, text: string): JsonObject[] | undefined {
  try {
    return text === "" ? [] : readOperations(readJson(text).value);
  } catch (error) {
    return failCall(request, webhook, `received undecodable patch in webhook response: ${messageOf(error)}`);
  }
}

/** A patch that cannot be applied refuses the request, whatever the failure policy. */
async function applyPatch(request: AdmissionRequest, invocation: Invocation, patch: JsonObject[]): Promise<boolean> {
  const { webhook, matched, objects } = invocation;
  const culprit = `admission webhook "${webhook.name}"`;
  if (objects.object === null) {
    throw internalError(`${culprit} attempted to modify the object, which is not supported for this operation`);
  }
  try {
    return await replaceObject(request, matched, applyJsonPatch(objects.object, patch));
  } catch (error) {
    if (!(error instanceof StatusError || error instanceof DecodeError)) throw error;
    throw internalError(`${culprit} returned a patch that cannot be applied: ${error.message}`);
  }
}
