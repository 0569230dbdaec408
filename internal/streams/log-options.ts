import { type FieldError, forbidden, invalid } from "../api/field-error.ts";
import { badRequestError, invalidError } from "../api/status.ts";
import { parseRfc3339 } from "../api/time.ts";
import { readFlag, readInteger } from "./query.ts";

export interface LogOptions {
  follow?: boolean;
  previous?: boolean;
  timestamps?: boolean;
  sinceSeconds?: number;
  sinceTime?: string;
  tailLines?: number;
  limitBytes?: number;
}

/** The API server and the kubelet take the same query. A bad one throws a `StatusError`. */
export function readLogOptions(query: URLSearchParams, podName: string): LogOptions {
  const sinceTime = query.get("sinceTime") || undefined;
  if (sinceTime !== undefined && parseRfc3339(sinceTime) === undefined) {
    throw badRequestError(`parsing time ${JSON.stringify(sinceTime)}: write sinceTime like 2006-01-02T15:04:05Z`);
  }
  const options: LogOptions = {
    follow: readFlag(query, "follow"),
    previous: readFlag(query, "previous"),
    timestamps: readFlag(query, "timestamps"),
    sinceSeconds: readInteger(query, "sinceSeconds"),
    sinceTime,
    tailLines: readInteger(query, "tailLines"),
    limitBytes: readInteger(query, "limitBytes"),
  };
  const errors = validate(options);
  // Choosing a stream is behind a feature gate that is off.
  if (query.has("stream")) errors.push(forbidden("stream", "may not be specified"));
  if (errors.length > 0) throw invalidError({ group: "", kind: "PodLogOptions" }, podName, errors);
  return options;
}

export function logQueryOf(options: LogOptions): URLSearchParams {
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== false);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, `${value}`]));
}

function validate({ tailLines = 0, limitBytes = 1, sinceSeconds, sinceTime }: LogOptions): FieldError[] {
  const errors: FieldError[] = [];
  if (tailLines < 0) errors.push(invalid("tailLines", tailLines, "must be greater than or equal to 0"));
  if (limitBytes < 1) errors.push(invalid("limitBytes", limitBytes, "must be greater than 0"));
  if (sinceSeconds !== undefined && sinceTime !== undefined) {
    errors.push(forbidden("[]", "at most one of `sinceTime` or `sinceSeconds` may be specified"));
  } else if (sinceSeconds !== undefined && sinceSeconds < 1) {
    errors.push(invalid("sinceSeconds", sinceSeconds, "must be greater than 0"));
  }
  return errors;
}
