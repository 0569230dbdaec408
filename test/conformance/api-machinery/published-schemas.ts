import { expect } from "vitest";
import { send } from "../support/access.ts";

let latest = { etag: undefined, definitions: {} };
let reading: Promise<object> | undefined;

/** The document is megabytes long, so tests share a request, and it is read again only when it has changed. */
async function readDefinitions() {
  const answer = await send("GET", "/openapi/v2", { headers: latest.etag && { "if-none-match": latest.etag } });
  if (answer.status === 304) return latest.definitions;
  expect(answer.status).toBe(200);
  expect(answer.headers.etag).toMatch(/^".+"$/);
  latest = { etag: answer.headers.etag, definitions: answer.json().definitions };
  return latest.definitions;
}

async function publishedSchema({ group, version, kind }) {
  reading ??= readDefinitions().finally(() => {
    reading = undefined;
  });
  return (await reading)[[...group.split(".").reverse(), version, kind].join(".")];
}

/** Waits until OpenAPI v2 has this schema for the resource, beside what the server adds to each. */
export function untilPublished(t, resource, schema) {
  const { group, version, kind } = resource;
  return t.eventually(async () => {
    const { properties = {}, ...rest } = (await publishedSchema(resource)) ?? {};
    const { apiVersion: _apiVersion, kind: _kind, metadata: _metadata, ...own } = properties;
    const identity = { "x-kubernetes-group-version-kind": [{ group, version, kind }] };
    expect({ ...rest, properties: own }).toEqual({ properties: {}, ...schema, ...identity });
  });
}

export function untilWithdrawn(t, resource) {
  return t.eventually(async () => expect(await publishedSchema(resource)).toBeUndefined());
}
