import { DecodeError } from "../../../internal/api/codec/decode-error.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { isRecord } from "../../../internal/api/json.ts";
import { structForResource } from "../../../internal/api/schema.ts";
import { StatusError } from "../../../internal/api/status.ts";
import { parseJsonPath } from "../../../internal/control/apiserver/custom/json-path.ts";
import { readFieldSet } from "../../../internal/control/apiserver/fields/field-set.ts";
import { parseTarget } from "../../../internal/control/apiserver/http/access.ts";
import { parseAccept } from "../../../internal/control/apiserver/http/negotiate.ts";
import { parseIncludeObject } from "../../../internal/control/apiserver/http/table.ts";
import { parseAnswer } from "../../../internal/control/apiserver/outbound/json-call.ts";
import { applyJsonPatch, readOperations } from "../../../internal/control/apiserver/patch/json-patch.ts";
import { applyMergePatch } from "../../../internal/control/apiserver/patch/merge-patch.ts";
import { applyStrategicMerge } from "../../../internal/control/apiserver/patch/strategic-merge.ts";
import { parseContinueToken } from "../../../internal/control/apiserver/registry/continue-token.ts";
import { parseResourceVersion, parseWriteOptions } from "../../../internal/control/apiserver/registry/options.ts";
import { readKubeletStreams } from "../../../internal/streams/command-options.ts";
import { readLogOptions } from "../../../internal/streams/log-options.ts";
import { readPorts } from "../../../internal/streams/query.ts";
import { TEXT } from "../engine/text.ts";
import { JSON_TEXT, TREE } from "../engine/tree.ts";
import { ACCEPTS, FIELDS, JSON_PATCH, POD, STRATEGIC_PATCH } from "../samples.ts";

const query = (name, seed, read, covers = [read]) => ({
  name,
  seeds: [seed],
  run: (text) => read(new URLSearchParams(text)),
  covers,
});

export const targets = [
  {
    name: "request paths",
    seeds: ["/apis/apps/v1/namespaces/a/deployments/b%20c/scale?watch=1&fieldSelector=metadata.name%3Db", "/healthz"],
    run: (url) => parseTarget("GET", url),
    covers: [parseTarget],
  },
  { name: "Accept", seeds: ACCEPTS, run: parseAccept },
  { name: "resource versions", seeds: ["12"], run: parseResourceVersion },
  query("a table's options", "includeObject=Metadata", parseIncludeObject),
  query("a log's options", "follow=true&tailLines=3&sinceTime=2025-01-02T03:04:05Z", (it) => readLogOptions(it, "a")),
  query("a command's streams", "input=1&output=1&tty=1", readKubeletStreams),
  query("forwarded ports", "ports=80,443", (it) => readPorts(it, "ports")),
  query(
    "a write's options",
    "dryRun=All&fieldManager=a&fieldValidation=Strict&force=true",
    (it) => parseWriteOptions({ query: it, userAgent: "a/1" }, "PatchOptions", "application/apply-patch+yaml"),
    [parseWriteOptions],
  ),
  {
    name: "continue tokens",
    mutator: JSON_TEXT,
    seeds: [{ v: "meta.k8s.io/v1", rv: 5, start: "/a/b" }],
    run: (json) => parseContinueToken(Buffer.from(json).toString("base64url")),
    covers: [parseContinueToken],
  },
  {
    name: "JSONPath",
    seeds: [
      '.spec.containers[?(@.name=="main")].ports[0:1:1]',
      "..name",
      ".metadata['labels'].*",
      ".spec.volumes[*,-1]",
    ],
    run: (text) => parseJsonPath(text)?.(POD),
    covers: [parseJsonPath],
  },
  {
    name: "JSON patches",
    mutator: TREE,
    seeds: [JSON_PATCH],
    run: (patch) => applyJsonPatch(structuredClone(POD), readOperations(patch)),
  },
  { name: "merge patches", mutator: TREE, seeds: [POD], run: (patch) => applyMergePatch(structuredClone(POD), patch) },
  {
    name: "strategic merge patches",
    mutator: TREE,
    seeds: [STRATEGIC_PATCH, POD],
    run: (patch) => isRecord(patch) && applyStrategicMerge(structForResource(PODS), structuredClone(POD), patch),
  },
  {
    name: "field sets",
    mutator: TREE,
    seeds: [FIELDS],
    run: readFieldSet,
    refusals: [DecodeError],
  },
  {
    name: "a webhook's answer",
    mutator: JSON_TEXT,
    seeds: [{ response: { uid: "a", allowed: true } }],
    run: parseAnswer,
    refusals: [/JSON/],
  },
].map((target) => ({ mutator: TEXT, refusals: [StatusError], ...target }));
