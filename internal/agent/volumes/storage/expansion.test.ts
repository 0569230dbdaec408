import { expect, test } from "vitest";
import { GrpcError } from "../../../grpc/error.ts";
import { awaitsNode, expand } from "./expansion.ts";

const bindingOf = (status) => ({
  claim: { metadata: { name: "a" }, status: { capacity: { storage: "1Gi" }, ...status } },
  persistentVolume: { spec: { capacity: { storage: "2Gi" } } },
});
const at = (storage) => ({ allocatedResourceStatuses: { storage } });

test.each([
  [{}, false],
  [at("ControllerResizeInProgress"), false],
  [at("NodeResizePending"), true],
  [at("NodeResizeInProgress"), true],
  [at("NodeResizeInfeasible"), false],
  [{ conditions: [{ type: "FileSystemResizePending" }] }, true],
])("with the status %j, whether it is the node's turn is %s", (status, expected) => {
  expect(awaitsNode(bindingOf(status))).toBe(expected);
});

test.each([
  [11, "NodeResizeInfeasible"],
  [13, "NodeResizeInProgress"],
])("a driver's failure with the code %i leaves the claim at its size, and %s", async (code, step) => {
  const binding = bindingOf(at("NodeResizePending"));
  let written;
  const patch = async (_resource, _key, { body }) => {
    written = body.status;
    return binding.claim;
  };
  const storage = { grow: () => Promise.reject(new GrpcError(code, "no")) };
  const expanding = expand(
    { client: { patch }, clock: { nowMs: () => 0 } },
    binding,
    storage,
    new AbortController().signal,
  );
  await expect(expanding).rejects.toThrow("desc = no");
  expect(written).toEqual({ ...at(step), conditions: [expect.objectContaining({ type: "NodeResizeError" })] });
});
