import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Flags } from "../../config/flags.ts";
import { readNetworkConfig } from "../../config/network-config.ts";
import { silentLogger } from "../../log/logger.ts";
import { checkFixedSettings, recordFixedSettings } from "./fixed-settings.ts";

test.each([
  ["cluster-cidr", "10.50.0.0/16", false],
  ["cluster-cidr", "10.42.0.0/17", false],
  ["cluster-cidr", "10.42.0.0/15", true],
  ["service-cidr", "10.60.0.0/16", false],
  ["service-cidr", "10.96.0.0/16,fd43::/112", true],
  ["cluster-domain", "other", false],
  ["flannel-backend", "host-gw", true],
])("--%s may become %s: %s", async (flag, text, isAllowed) => {
  const dataDirectory = await mkdtemp(join(tmpdir(), "proa-fixed-"));
  onTestFinished(() => rm(dataDirectory, { recursive: true }));
  await mkdir(join(dataDirectory, "server"));
  const configOf = (values) => ({
    dataDirectory,
    ...readNetworkConfig(new Flags({ "service-cidr": ["10.96.0.0/16"], ...values })),
  });
  const check = (revision) =>
    checkFixedSettings(configOf({ [flag]: [text] }), { currentRevision: async () => revision }).then(() => "", String);
  // A directory from before there was a record takes whatever it is started with.
  expect(await check(500)).toBe("");
  await recordFixedSettings(configOf({}), silentLogger);
  expect(await check(500)).toMatch(isAllowed ? /^$/ : `--${flag} cannot change from`);
  expect(await check(1)).toBe("");
});
