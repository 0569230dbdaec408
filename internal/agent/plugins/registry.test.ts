import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startPart } from "../../../test/support/running.ts";
import { systemClock } from "../../clock/clock.ts";
import { REGISTRATION } from "../../grpc/generated/plugin-registration.ts";
import { openGrpcServer } from "../../grpc/server.ts";
import { runPluginRegistry } from "./registry.ts";
import { Roster } from "./roster.ts";

async function openRegistry(stack) {
  const directory = await mkdtemp(join(tmpdir(), "proa-plugins-"));
  stack.defer(() => rm(directory, { recursive: true }));
  const roster = new Roster();
  const handlers = { CSIPlugin: async ({ name, endpoint }, signal) => roster.add(name, endpoint, signal) };
  const log = { info() {}, warn() {} };
  stack.use(startPart((signal) => runPluginRegistry({ handlers, directory, clock: systemClock, log }, signal)));
  const announce = async (socket, info) => {
    const { promise, resolve } = Promise.withResolvers();
    const server = await openGrpcServer(`unix://${join(directory, socket)}`, REGISTRATION, {
      getInfo: async () => ({ type: "CSIPlugin", name: "a.test", ...info }),
      notifyRegistrationStatus: async (status) => resolve(status) ?? {},
    });
    stack.use(server);
    return await promise;
  };
  return { directory, roster, announce };
}

test("of two plugins with one name the newer is used, and each for as long as its socket is there", async () => {
  await using stack = new AsyncDisposableStack();
  const { directory, roster, announce } = await openRegistry(stack);
  expect(await announce("old.sock", {})).toEqual({ pluginRegistered: true, error: "" });
  await mkdir(join(directory, "inner"));
  await announce("inner/new.sock", { endpoint: "/new" });
  expect(roster.get("a.test")).toBe("/new");
  await rm(join(directory, "inner"), { recursive: true });
  await expect.poll(() => roster.get("a.test")).toBe(join(directory, "old.sock"));
  await rm(join(directory, "old.sock"));
  await announce("old.sock", { endpoint: "/again" });
  expect([roster.names(), roster.get("a.test")]).toEqual([["a.test"], "/again"]);
});

test.each([
  [{ type: "DevicePlugin" }, 'proa takes only CSIPlugin here, not "DevicePlugin"'],
  [{ name: "../a" }, 'the name "../a" must be like driver.example.com'],
  [{ endpoint: "a.sock" }, `the endpoint "a.sock" must be a socket's whole path`],
])("a plugin with %j is told why it is refused", async (info, error) => {
  await using stack = new AsyncDisposableStack();
  const { roster, announce } = await openRegistry(stack);
  expect(await announce("a.sock", info)).toEqual({ pluginRegistered: false, error });
  expect(roster.names()).toEqual([]);
});
