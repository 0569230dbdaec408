import { expect, test } from "vitest";
import { overrideSettings, resolveSnapshotConfig } from "./snapshot-config.ts";

const toValues = (flags) => Object.fromEntries(Object.entries(flags).map(([name, text]) => [name, [`${text}`]]));
const resolve = (flags, environment = {}) => resolveSnapshotConfig(toValues(flags), "/data", environment);
const S3 = { "etcd-s3": true, "etcd-s3-bucket": "b", "etcd-s3-access-key": "a", "etcd-s3-secret-key": "s" };

test("by default five snapshots are kept, of two a day", () => {
  const config = resolve({}, { AWS_ACCESS_KEY_ID: "unused" });
  expect(config).toMatchObject({ directory: "/data/server/db/snapshots", retention: 5, s3: undefined });
  expect([[...config.schedule.minutes.values], [...config.schedule.hours.values]]).toEqual([[0], [0, 12]]);
  expect(resolve({ "etcd-disable-snapshots": true }).schedule).toBeUndefined();
});

test.each([
  [{}, "https://b.s3.amazonaws.com/"],
  [{ "etcd-s3-region": "eu-west-1" }, "https://b.s3.eu-west-1.amazonaws.com/"],
  [{ "etcd-s3-bucket": "a.b" }, "https://s3.amazonaws.com/a.b/"],
  [{ "etcd-s3-endpoint": "store.test:9000" }, "https://store.test:9000/b/"],
  [{ "etcd-s3-endpoint": "https://store.test/", "etcd-s3-bucket-lookup-type": "dns" }, "https://b.store.test/"],
  [{ "etcd-s3-endpoint": "[::1]:9000", "etcd-s3-insecure": true }, "http://[::1]:9000/b/"],
])("the bucket of %j is at %s", (flags, url) => {
  expect(resolve({ ...S3, ...flags }).s3.url).toBe(url);
});

test("the keys for S3 may come from the environment", () => {
  const environment = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "s\n", AWS_SESSION_TOKEN: "t" };
  expect(resolve({ "etcd-s3": true, "etcd-s3-bucket": "b" }, environment).s3.credentials).toEqual({
    accessKeyId: "a",
    secretAccessKey: "s",
    sessionToken: "t",
  });
});

test.each([
  [{ "etcd-s3": true, "etcd-s3-bucket": "b" }, /needs --etcd-s3-access-key\n.*no metadata service/],
  [{ "etcd-s3-bucket": "b" }, "--etcd-s3-bucket has no effect without --etcd-s3"],
  [{ ...S3, "etcd-s3-config-secret": "s" }, "--etcd-s3-config-secret and --etcd-s3-access-key are both set"],
  [{ ...S3, "etcd-s3-endpoint": "http://store.test" }, "plain HTTP needs --etcd-s3-insecure"],
  [{ ...S3, "etcd-s3-endpoint": "store.test/b" }, "give a host and perhaps a port"],
  [{ ...S3, "etcd-s3-folder": "a/../b" }, '--etcd-s3-folder cannot be "a/../b"'],
  [{ ...S3, "etcd-s3-access-key": "a\nb" }, "--etcd-s3-access-key has a space or a special character"],
  [{ "etcd-snapshot-schedule-cron": "0 * * *" }, "needs 5 fields"],
  [{ "etcd-snapshot-schedule-cron": "0 0 30 2 *" }, "a day that never comes"],
  [{ "etcd-snapshot-name": "../x" }, '--etcd-snapshot-name cannot be "../x"'],
  [{ "etcd-snapshot-retention": "-1" }, "give a whole number"],
  [{ "cluster-reset-restore-path": "s" }, "--cluster-reset-restore-path needs --cluster-reset"],
])("%j is refused", (flags, message) => {
  expect(() => resolve(flags)).toThrow(message);
});

test("a server's keys go to no other endpoint than its own", () => {
  const server = resolve(S3);
  const override = (flags) => overrideSettings(server, toValues(flags), {});
  expect(override({ "etcd-s3": true }).s3).toBe(server.s3);
  expect(override({ "etcd-s3": false }).s3).toBeUndefined();
  expect(() => override({ "etcd-s3": true, "etcd-s3-bucket": "b", "etcd-s3-endpoint": "other.test" })).toThrow(
    "needs --etcd-s3-access-key",
  );
});
