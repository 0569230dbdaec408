/** What is wrong with one field of an object. A list of these becomes the causes of a 422. */
export interface FieldError {
  type: keyof typeof HEADINGS;
  /** Such as `spec.containers[0].name` or `data[key]`. */
  field: string;
  /** Shown in the message, unless undefined. */
  value?: unknown;
  detail: string;
}

const HEADINGS = {
  FieldValueRequired: "Required value",
  FieldValueInvalid: "Invalid value",
  FieldValueTypeInvalid: "Invalid value",
  FieldValueNotSupported: "Unsupported value",
  FieldValueForbidden: "Forbidden",
  FieldValueDuplicate: "Duplicate value",
  FieldValueNotFound: "Not found",
  FieldValueTooLong: "Too long",
  FieldValueTooMany: "Too many",
  InternalError: "Internal error",
};

export function required(field: string, detail = ""): FieldError {
  return { type: "FieldValueRequired", field, detail };
}

export function invalid(field: string, value: unknown, detail: string): FieldError {
  return { type: "FieldValueInvalid", field, value, detail };
}

export function notSupported(field: string, value: unknown, supported: readonly string[]): FieldError {
  const detail = supported.length > 0 ? `supported values: ${supported.map((it) => `"${it}"`).join(", ")}` : "";
  return { type: "FieldValueNotSupported", field, value, detail };
}

export function forbidden(field: string, detail: string): FieldError {
  return { type: "FieldValueForbidden", field, detail };
}

export function duplicate(field: string, value: unknown): FieldError {
  return { type: "FieldValueDuplicate", field, value, detail: "" };
}

export function notFound(field: string, value: unknown): FieldError {
  return { type: "FieldValueNotFound", field, value, detail: "" };
}

export function tooLong(field: string, limitBytes: number): FieldError {
  return { type: "FieldValueTooLong", field, detail: `may not be more than ${limitBytes} bytes` };
}

export function tooMany(field: string, count: number, limit: number): FieldError {
  return { type: "FieldValueTooMany", field, value: count, detail: `must have at most ${limit} items` };
}

/** Helm and Argo CD match on this wording to decide that an object must be replaced. */
export function immutable(field: string, value: unknown): FieldError {
  return invalid(field, value, "field is immutable");
}

const MAX_SHOWN_LENGTH = 512;

/** The message without the field's path. */
export function describeFieldError({ type, value, detail }: FieldError): string {
  const shown = value === undefined ? "" : JSON.stringify(value);
  const brief = shown.length > MAX_SHOWN_LENGTH ? `${shown.slice(0, MAX_SHOWN_LENGTH)}...` : shown;
  return [HEADINGS[type], brief, detail].filter((part) => part !== "").join(": ");
}
