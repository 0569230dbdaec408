import { conform } from "../../../internal/api/codec/conform.ts";
import { DecodeError } from "../../../internal/api/codec/decode-error.ts";
import { readJson } from "../../../internal/api/codec/json-text.ts";
import * as protobuf from "../../../internal/api/codec/protobuf.ts";
import { readYamlDocuments } from "../../../internal/api/codec/yaml.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { parseJson } from "../../../internal/api/json.ts";
import { structForResource } from "../../../internal/api/schema.ts";
import { parseManifest } from "../../../internal/control/cluster/manifests/parse.ts";
import { decodeText } from "../../../internal/files/text.ts";
import { decodeMessage, encodeMessage } from "../../../internal/grpc/codec.ts";
import { SCHEMA as CRI } from "../../../internal/grpc/generated/cri.ts";
import { SCHEMA as ETCD } from "../../../internal/grpc/generated/etcd.ts";
import { BYTES, TEXT } from "../engine/text.ts";
import { JSON_TEXT, TREE, YAML_TEXT } from "../engine/tree.ts";
import { POD } from "../samples.ts";

const YAML = `# note\na: &x {b: yes, c: 0644, d: [1_0, .5, "e\\n"]}\nf:\n  <<: *x\n  g: |\n    text\n  h: !!binary AAE=\n---\n- 'i'\n`;
const PUT = { requestPut: { key: Buffer.from("a"), value: Buffer.from("b"), lease: 7n } };

const message = (schema, name, seed) => ({
  name: `gRPC's ${name}`,
  mutator: BYTES,
  seeds: [encodeMessage(schema, name, seed)],
  run: (bytes) => decodeMessage(schema, name, bytes),
  covers: [decodeMessage],
});

export const targets = [
  {
    name: "JSON",
    mutator: TEXT,
    seeds: [JSON.stringify(POD), '{"a":[9007199254740993,-1.5e3,"\\u00e9\\\\"],"a":null}'],
    run: readJson,
    covers: [parseJson],
  },
  { name: "YAML", mutator: TEXT, seeds: [YAML, YAML_TEXT.asIs(POD)], run: readYamlDocuments },
  {
    name: "an object's fields",
    mutator: TREE,
    seeds: [POD],
    run: (value) =>
      protobuf.encodeInEnvelope(structForResource(PODS), conform(structForResource(PODS), value, []), POD),
  },
  {
    name: "protobuf",
    mutator: BYTES,
    seeds: [protobuf.encodeProtobuf(POD)],
    run: (bytes) => [protobuf.decodeMetadata(bytes), protobuf.decodeProtobuf(bytes)],
    covers: [protobuf.decodeMetadata, protobuf.decodeProtobuf, protobuf.decodeMessage],
  },
  message(ETCD, "TxnRequest", {
    compare: [{ key: Buffer.from("a") }],
    success: [PUT, { requestTxn: { failure: [PUT] } }],
  }),
  message(CRI, "ListContainersResponse", { containers: [{ id: "a", createdAt: 1n, labels: { b: "c" } }] }),
  { name: "text files", mutator: BYTES, seeds: [Buffer.from("\ufeffa: é", "utf16le")], run: decodeText },
  ...Object.entries({ YAML: YAML_TEXT, JSON: JSON_TEXT }).map(([syntax, mutator]) => ({
    name: `manifests in ${syntax}`,
    mutator,
    seeds: [POD, { apiVersion: "v1", kind: "List", items: [POD] }],
    run: (text) => parseManifest(Buffer.from(text)),
    covers: [parseManifest],
    share: 0.5,
  })),
].map((target) => ({ refusals: [DecodeError], ...target }));
