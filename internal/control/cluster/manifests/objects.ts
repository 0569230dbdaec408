import { isRecord, type JsonObject } from "../../../api/json.ts";
import { apiVersionOf, keyText, type Resource } from "../../../api/object.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { AppliedObject } from "./addon.ts";
import type { ManifestObject } from "./parse.ts";
import type { Problem } from "./read.ts";

// One for all files, so that an object which moves between two loses the fields that the second leaves out.
const FIELD_MANAGER = "deploy";
// What `kubectl get -o yaml` prints of the object that it was, and no file can ask for.
const SERVER_METADATA = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

/** Applies and deletes objects of any kind, for one pass over the folder. */
export class ObjectWriter {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  #served: Resource[] | undefined;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  async apply(object: ManifestObject): Promise<AppliedObject | Problem> {
    const { group, version, kind, name, line } = object;
    const refusal = (why: string, mayPassSoon: boolean): Problem => ({
      reason: "ApplyManifestFailed",
      message: `line ${line}: ${kind} ${name}: ${why}`,
      mayPassSoon,
    });
    const unserved = `the cluster has no kind ${kind} in ${apiVersionOf(object)}: check both, or add its CustomResourceDefinition`;
    const served = await this.#find(object);
    if (served === undefined) return refusal(unserved, true);
    const key = { namespace: served.namespaced ? object.namespace : undefined, name };
    const patch = { type: "apply", body: renderBody(object, key.namespace), force: true } as const;
    try {
      const options = { fieldManager: FIELD_MANAGER, signal: this.#signal };
      const { metadata } = await this.#client.patch({ ...served, version }, key, patch, options);
      if (metadata.deletionTimestamp !== undefined) return refusal("it is still being deleted", true);
      return { group, version, plural: served.plural, kind, ...key, uid: metadata.uid };
    } catch (error) {
      this.#signal.throwIfAborted();
      const isUnserved = hasReason(error, "NotFound") && error.details?.name === undefined;
      return refusal(isUnserved ? unserved : messageOf(error), hasReason(error, "NotFound", "Conflict"));
    }
  }

  /** Spares another object that has taken the name since. */
  async delete(object: AppliedObject): Promise<Problem | undefined> {
    const resource = (await this.#find(object)) ?? { ...object, namespaced: object.namespace !== undefined };
    const options = { preconditions: { uid: object.uid }, propagationPolicy: "Background", signal: this.#signal };
    try {
      await ignoring(["NotFound", "Conflict"], this.#client.delete(resource, object, options));
    } catch (error) {
      this.#signal.throwIfAborted();
      const message = `cannot delete ${object.kind} ${keyText(object)}: ${messageOf(error)}`;
      return { reason: "ApplyManifestFailed", message };
    }
  }

  async #find({ group, kind }: Pick<Resource, "group" | "kind">): Promise<Resource | undefined> {
    this.#served ??= await this.#client.discover(this.#signal);
    return this.#served.find((resource) => resource.group === group && resource.kind === kind);
  }
}

function renderBody({ group, kind, body }: ManifestObject, namespace: string | undefined): JsonObject {
  const asked = Object.entries(body.metadata).filter(([key]) => key !== "namespace" && !SERVER_METADATA.includes(key));
  const rendered = { ...body, metadata: { ...Object.fromEntries(asked), ...(namespace && { namespace }) } };
  return group === "" && kind === "Secret" ? withoutStringData(rendered) : rendered;
}

/** The server does not store `stringData`, so it would never remove a key that the file has dropped from there. */
function withoutStringData(secret: JsonObject): JsonObject {
  const { stringData, data = null, ...rest } = secret;
  if (!isRecord(stringData) || !(data === null || isRecord(data))) return secret;
  if (!Object.values(stringData).every((text) => typeof text === "string")) return secret;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(String(text)).toString("base64")]);
  return { ...rest, data: { ...data, ...Object.fromEntries(encoded) } };
}
