import { deepEqual, deepFreeze } from "../../../api/json.ts";
import type { KubeObject, StoredMeta } from "../../../api/object.ts";
import type { StoredFormat } from "./stored-format.ts";

/**
 * One version of one object, as the store holds it. It is decoded when someone asks, and no further than they ask.
 * What is decoded is shared for as long as anyone, such as an informer, holds it; after that only the bytes remain.
 */
export class Entry {
  /** `namespace/name`, or the name alone. */
  readonly key: string;
  /** 0 for an object that a dry run would have created. */
  readonly revision: number;
  readonly bytes: Uint8Array;
  /** Set once its bytes have been seen to be what a client gets. An earlier release may have left a default out. */
  isAsServed = false;
  readonly #format: StoredFormat;
  #metadata: WeakRef<StoredMeta> | undefined;
  #object: WeakRef<KubeObject> | undefined;

  constructor(stored: { key: string; revision: number; bytes: Uint8Array }, format: StoredFormat) {
    this.key = stored.key;
    this.revision = stored.revision;
    this.bytes = stored.bytes;
    this.#format = format;
  }

  get object(): KubeObject {
    return this.#object?.deref() ?? this.#decode();
  }

  get metadata(): StoredMeta {
    let metadata = this.#metadata?.deref();
    if (metadata === undefined) {
      metadata = deepFreeze(this.#versioned(this.#format.decodeMetadata(this.bytes) as StoredMeta));
      this.#metadata = new WeakRef(metadata);
    }
    return metadata;
  }

  /** The same content at a later revision, as a deletion reports it. */
  at(revision: number): Entry {
    return new Entry({ key: this.key, revision, bytes: this.bytes }, this.#format);
  }

  /** Decodes the object anew, for a caller that will change it. */
  copy(): KubeObject {
    const object = this.#format.decode(this.bytes);
    object.metadata = this.#versioned(object.metadata);
    return object;
  }

  #decode(): KubeObject {
    const object = this.copy();
    const shared = this.#metadata?.deref();
    if (shared !== undefined && deepEqual(shared, object.metadata)) object.metadata = shared;
    else this.#metadata = new WeakRef(object.metadata);
    this.#object = new WeakRef(deepFreeze(object));
    return object;
  }

  // The version goes where upstream prints it.
  #versioned(metadata: StoredMeta): StoredMeta {
    if (this.revision === 0) return metadata;
    const { name, generateName, namespace, uid, resourceVersion: _stored, ...rest } = metadata;
    const names = { name, ...(generateName && { generateName }), ...(namespace && { namespace }) };
    return { ...names, uid, resourceVersion: String(this.revision), ...rest };
  }
}
