import { createHash } from "node:crypto";
import { messageOf } from "../../../errors/inspect.ts";
import type { CallOptions } from "../../../grpc/client.ts";
import { isGrpcError } from "../../../grpc/error.ts";
import type { PullImageRequest, PullImageResponse } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { Turns } from "../../../lifecycle/turns.ts";
import type { Cri } from "../cri.ts";
import { type ImageRecords, renameImage } from "../image-records.ts";
import { fullNameOf, type ImageReference, parseImageReference } from "../image-reference.ts";
import { type Endpoint, endpointsOf, mirrorOf, type RegistrySettings } from "./endpoints.ts";
import { writeHostsFile } from "./hosts-files.ts";

/**
 * Does what stock containerd cannot. For `*`, which 1.6 lacks, a registry's hosts file is written when it is first
 * needed. For a rewrite, the image is pulled under a name that leads to one endpoint, and then given its own name.
 */
export class MirroredPulls {
  readonly #settings: RegistrySettings;
  readonly #records: ImageRecords;
  /** By image. Two renamings of one image would take each other's records away. */
  readonly #renaming = new Map<string, Turns>();

  constructor(settings: RegistrySettings, records: ImageRecords) {
    this.#settings = settings;
    this.#records = records;
  }

  readonly pullImage: Cri["pullImage"] = async (request, call = {}) => {
    const { cri } = this.#records;
    const image = parseImageReference(request.image?.image ?? "");
    if (image === undefined) return await cri.pullImage(request, call);
    const endpoints = endpointsOf(this.#settings, image.registry);
    const rewrites = mirrorOf(this.#settings, image.registry)?.rewrites ?? [];
    const path = rewrites.map((rewrite) => rewrite(image.path)).find((rewritten) => rewritten !== undefined);
    if (path !== undefined) return await this.#inTurn(image, call, () => this.#tryEach(request, image, path, call));

    writeHostsFile(image.registry, endpoints);
    return await cri.pullImage(request, call).catch((error: unknown) => {
      if (call.signal?.aborted || !endpoints.some(({ isMirror }) => isMirror)) throw error;
      // containerd tells of one failure only.
      throw new Error(`${detailsOf(error)} (tried ${endpoints.map(({ url }) => url).join(", ")})`, { cause: error });
    });
  };

  async #inTurn<T>({ registry, path }: ImageReference, { signal }: CallOptions, work: () => Promise<T>): Promise<T> {
    const key = `${registry}/${path}`;
    const turns = this.#renaming.get(key) ?? new Turns(1);
    this.#renaming.set(key, turns);
    try {
      return await turns.take(work, signal);
    } finally {
      if (turns.isIdle) this.#renaming.delete(key);
    }
  }

  async #tryEach(
    request: Init<PullImageRequest>,
    image: ImageReference,
    rewritten: string,
    call: CallOptions,
  ): Promise<PullImageResponse> {
    const failures: string[] = [];
    for (const endpoint of endpointsOf(this.#settings, image.registry)) {
      const path = endpoint.isMirror ? rewritten : image.path;
      const alias = { ...image, registry: aliasFor(endpoint, image), path };
      try {
        writeHostsFile(alias.registry, [endpoint]);
        const pulled = await this.#records.cri.pullImage({ ...request, image: { image: fullNameOf(alias) } }, call);
        await renameImage(this.#records, alias, image);
        return pulled;
      } catch (error) {
        call.signal?.throwIfAborted();
        failures.push(`${endpoint.url}/${path}: ${detailsOf(error).replaceAll(alias.registry, endpoint.host)}`);
      }
    }
    throw new Error(failures.join("; "));
  }
}

function aliasFor({ url }: Endpoint, { registry, path }: ImageReference): string {
  return `${createHash("sha256").update(`${url} ${registry}/${path}`).digest("hex").slice(0, 16)}.proa.invalid`;
}

function detailsOf(error: unknown): string {
  return isGrpcError(error, "Unknown", "NotFound") ? error.details : messageOf(error);
}
