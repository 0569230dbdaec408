import { MAX_NESTING } from "../../../api/codec/decode-error.ts";
import { clone, deepEqual, isRecord, type JsonObject, own, setOwn } from "../../../api/json.ts";
import { badRequestError, StatusError, tooLargeError } from "../../../api/status.ts";

export const MAX_OPERATIONS = 10_000;
/** What `copy` may add to a document, in all: each can double it. */
export const MAX_COPIED_BYTES = 3 * 1024 * 1024;
/** Inserting into a list or removing from it moves all the items that follow. */
export const MAX_SHIFTED_ITEMS = 100_000_000;

/** Checks that a body is a list of operations. What each says is checked as it is reached. */
export function readOperations(body: unknown): JsonObject[] {
  const operations = body ?? [];
  if (!Array.isArray(operations) || !operations.every((item) => item === null || isOperation(item))) {
    throw badRequestError(
      "error decoding patch: a JSON patch is a list of operations, whose op, path and from are strings",
    );
  }
  if (operations.length <= MAX_OPERATIONS) return operations.map((item) => item ?? {});
  throw tooLargeError(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);
}

function isOperation(item: unknown): boolean {
  return isRecord(item) && [item.op, item.path, item.from].every((part) => typeof (part ?? "") === "string");
}

/**
 * RFC 6902, with the liberties that upstream takes: an absent key reads as null, and so can be replaced, copied and
 * tested; an absent `value` is null, except in a test; and a negative index counts from the end.
 */
export function applyJsonPatch(document: unknown, operations: readonly JsonObject[]): unknown {
  const draft = new Draft(document);
  for (const [index, operation] of operations.entries()) draft.perform(operation, index);
  draft.measure(draft.root, 0);
  return draft.root;
}

interface Place {
  parent: JsonObject | unknown[];
  key: string;
}

class Draft {
  root: unknown;
  #copiedBytes = 0;
  #shiftedItems = 0;
  #index = 0;

  constructor(document: unknown) {
    this.root = clone(document);
  }

  perform({ op, path, from, value }: JsonObject, index: number): void {
    this.#index = index;
    if (op === "add") this.#add(this.#find(path), clone(value ?? null));
    else if (op === "remove") this.#remove(this.#find(path));
    else if (op === "replace") this.#replace(path, clone(value ?? null));
    else if (op === "move") this.#move(from, path);
    else if (op === "copy") this.#copy(from, path);
    else if (op === "test") this.#test(path, value);
    else throw this.#refusal("op must be one of add, remove, replace, move, copy and test");
  }

  /** Roughly its length as JSON. Moves can stack values deeper than any body may nest, so that is checked here. */
  measure(value: unknown, depth: number): number {
    if (!Array.isArray(value) && !isRecord(value)) return String(value).length + 1;
    if (depth >= MAX_NESTING) throw this.#refusal(`objects and lists may nest at most ${MAX_NESTING} levels deep`);
    let bytes = 2;
    if (Array.isArray(value)) for (const item of value) bytes += this.measure(item, depth + 1);
    else for (const key of Object.keys(value)) bytes += key.length + 3 + this.measure(value[key], depth + 1);
    return bytes;
  }

  #add({ parent, key }: Place, value: unknown): void {
    if (!Array.isArray(parent)) setOwn(parent, key, value);
    else if (key === "-") parent.push(value);
    else parent.splice(this.#shiftFrom(parent, this.#position(key, parent.length + 1)), 0, value);
  }

  #remove({ parent, key }: Place): unknown {
    if (Array.isArray(parent)) return parent.splice(this.#shiftFrom(parent, this.#position(key, parent.length)), 1)[0];
    if (!Object.hasOwn(parent, key)) throw this.#refusal(`there is no key ${JSON.stringify(key)} to remove`);
    const value = parent[key];
    delete parent[key];
    return value;
  }

  #replace(path: unknown, value: unknown): void {
    if (path === "") {
      if (!isRecord(value) && !Array.isArray(value)) throw this.#refusal("the whole document must be an object");
      this.root = value;
      return;
    }
    const { parent, key } = this.#find(path);
    if (Array.isArray(parent)) parent[this.#position(key, parent.length)] = value;
    else setOwn(parent, key, value);
  }

  #move(from: unknown, path: unknown): void {
    const value = this.#remove(this.#find(from));
    this.#add(this.#find(path), value);
  }

  #copy(from: unknown, path: unknown): void {
    const value = this.#get(this.#find(from));
    this.#copiedBytes += this.measure(value, 0);
    if (this.#copiedBytes > MAX_COPIED_BYTES) throw this.#refusal(`copies may add at most ${MAX_COPIED_BYTES} bytes`);
    this.#add(this.#find(path), clone(value));
  }

  #test(path: unknown, expected: unknown): void {
    if (expected === undefined) throw this.#refusal("a test needs a value");
    const actual = path === "" ? this.root : this.#get(this.#find(path));
    if (!deepEqual(expected, actual)) throw this.#refusal(`testing value ${String(path)} failed: test failed`);
  }

  #find(pointer: unknown): Place {
    const steps = typeof pointer === "string" ? pointer.split("/").slice(1).map(unescapeStep) : [];
    const key = steps.pop();
    if (key === undefined) throw this.#refusal('a path must be a string such as "/spec/replicas"');
    let parent = this.#container(this.root, pointer);
    for (const step of steps) parent = this.#container(this.#get({ parent, key: step }), pointer);
    return { parent, key };
  }

  #container(value: unknown, pointer: unknown): Place["parent"] {
    if (Array.isArray(value) || isRecord(value)) return value;
    throw this.#refusal(`doc is missing path: ${JSON.stringify(pointer)}`);
  }

  #get({ parent, key }: Place): unknown {
    return (Array.isArray(parent) ? parent[this.#position(key, parent.length)] : own(parent, key)) ?? null;
  }

  #position(key: string, count: number): number {
    const index = /^[+-]?\d+$/.test(key) ? Number(key) : Number.NaN;
    if (index >= -count && index < count) return index < 0 ? index + count : index;
    throw this.#refusal(`the list has no index ${JSON.stringify(key)}`);
  }

  #shiftFrom(list: unknown[], index: number): number {
    this.#shiftedItems += list.length - index;
    if (this.#shiftedItems <= MAX_SHIFTED_ITEMS) return index;
    throw tooLargeError(`a JSON patch may shift at most ${MAX_SHIFTED_ITEMS} list items; replace the list instead`);
  }

  #refusal(why: string): StatusError {
    const message = `the server rejected our request due to an error in our request: operation ${this.#index}: ${why}`;
    return new StatusError(422, "Invalid", message, {});
  }
}

function unescapeStep(step: string): string {
  return step.replace(/~[01]/g, (escaped) => (escaped === "~0" ? "~" : "/"));
}
