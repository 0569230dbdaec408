import { expect, test } from "vitest";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { SCHEMA } from "./generated/cri.ts";

const decode = (name, hex) => decodeMessage(SCHEMA, name, Buffer.from(hex, "hex"));
const encode = (name, message) => encodeMessage(SCHEMA, name, message).toString("hex");
const roundTrip = (name, message) => decode(name, encode(name, message));

test.each([
  { name: "Int64Value", message: { value: -1n }, hex: "08ffffffffffffffffff01" },
  { name: "Int64Value", message: { value: 2n ** 53n + 1n }, hex: "088180808080808010" },
  { name: "UInt64Value", message: { value: 2n ** 64n - 1n }, hex: "08ffffffffffffffffff01" },
  { name: "KeyValue", message: { key: "é", value: "" }, hex: "0a02c3a9" },
  { name: "ContainerStateValue", message: { state: "CONTAINER_EXITED" }, hex: "0802" },
  { name: "ContainerStateValue", message: { state: "CONTAINER_CREATED" }, hex: "" },
])("$name is $hex on the wire", ({ name, message, hex }) => {
  expect(encode(name, message)).toBe(hex);
  expect(decode(name, hex)).toEqual(message);
});

test("empty bytes are left out, as Go tells them from none", () => {
  expect(encode("ExecSyncResponse", { stdout: Buffer.alloc(0) })).toBe("");
});

test("a message of zeros stays apart from an absent one", () => {
  const context = roundTrip("LinuxContainerSecurityContext", { runAsUser: { value: 0 } });
  expect(context).toMatchObject({ runAsUser: { value: 0n }, supplementalGroups: [], privileged: false });
  expect(context).not.toHaveProperty("runAsGroup");
});

test("lists keep their order and their empty items, and a negative int32 its sign", () => {
  expect(roundTrip("ExecRequest", { cmd: ["a", "", "b"] }).cmd).toEqual(["a", "", "b"]);
  expect(roundTrip("ExecSyncResponse", { exitCode: -2 }).exitCode).toBe(-2);
  expect(decode("PortForwardRequest", "120350bb03").port).toEqual([80, 443]);
});

test("__proto__ and constructor are ordinary keys of a map", () => {
  const labels = JSON.parse('{"__proto__":"a","constructor":""}');
  expect(Object.entries(roundTrip("Container", { labels }).labels)).toEqual(Object.entries(labels));
});

test("what a newer peer adds is borne", () => {
  expect(decode("ContainerStateValue", "7a01410809")).toEqual({ state: "9" });
});

test("bad input is refused", () => {
  expect(() => decode("KeyValue", "0a05c3")).toThrow("malformed protobuf");
  expect(() => decode("KeyValue", "0801")).toThrow("the field key has wire type 0");
  expect(() => encode("ContainerStateValue", { state: "toString" })).toThrow("ContainerState has no value toString");
});
