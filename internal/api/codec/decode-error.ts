/** Input that cannot be read as the type that it should have. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
}

/** How deep objects and lists may nest, in any format. All that walks a value recurses, and relies on this. */
export const MAX_NESTING = 500;

export function tooDeepError(): DecodeError {
  return new DecodeError(`objects and lists may nest at most ${MAX_NESTING} levels deep`);
}

/** A document's value, with what strict field validation objects to, such as `duplicate field "spec.replicas"`. */
export interface Parsed {
  value: unknown;
  complaints: string[];
  /** The text, where it is JSON. */
  json?: string;
}
