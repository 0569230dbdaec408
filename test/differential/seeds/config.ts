import { CONFIG_MAPS, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import type { Seeds } from "../support/seeds.ts";

const owner = { apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: "1", controller: true };

export const seeds: Seeds[] = [
  {
    resource: CONFIG_MAPS,
    objects: {
      minimal: {},
      full: {
        metadata: { labels: { app: "web" }, annotations: { "example.com/note": "text" }, ownerReferences: [owner] },
        data: { "a.txt": "one" },
        binaryData: { "b.bin": "AAE=" },
      },
      immutable: { data: { a: "one" }, binaryData: { b: "AAE=" }, immutable: true },
      finalized: { metadata: { finalizers: ["example.com/hold"] } },
    },
  },
  {
    resource: SECRETS,
    objects: {
      minimal: {},
      full: { type: "example.com/key", data: { a: "AAE=" }, stringData: { b: "two" } },
      immutable: { data: { a: "AAE=" }, immutable: true },
      registry: { type: "kubernetes.io/dockerconfigjson", data: { ".dockerconfigjson": "e30=" } },
    },
  },
];
