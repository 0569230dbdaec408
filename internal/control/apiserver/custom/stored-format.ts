import { conform } from "../../../api/codec/conform.ts";
import type { ObjectMeta } from "../../../api/generated/meta-v1.ts";
import { goJson } from "../../../api/go-json.ts";
import { parseJson } from "../../../api/json.ts";
import type { KubeObject, StoredMeta } from "../../../api/object.ts";
import { structOf } from "../../../api/schema.ts";
import type { StoredFormat } from "../cache/stored-format.ts";

/** Custom resources are JSON with sorted keys, in whichever version was the storage version when each was written. */
export const CUSTOM_FORMAT: StoredFormat = {
  encode: (object) => Buffer.from(`${goJson({ ...object, metadata: canonical(object.metadata) })}\n`),
  decode(bytes) {
    const object = parseJson(new TextDecoder().decode(bytes)) as KubeObject;
    object.metadata = canonical(object.metadata);
    return object;
  },
  decodeMetadata: (bytes) => CUSTOM_FORMAT.decode(bytes).metadata,
};

function canonical(metadata: ObjectMeta | undefined): StoredMeta {
  return conform<StoredMeta>(structOf("meta.v1.ObjectMeta"), metadata ?? {});
}
