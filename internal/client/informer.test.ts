import { expect, onTestFinished, test } from "vitest";
import { CONFIG_MAPS } from "../api/generated/core-v1.ts";
import { expiredError } from "../api/status.ts";
import { FakeClock } from "../clock/fake.ts";
import { silentLogger } from "../log/logger.ts";
import { Informer } from "./informer.ts";

const object = (name, uid, resourceVersion) => ({ metadata: { name, uid, resourceVersion } });
const never = () => new Promise(() => {});

function start(client) {
  const clock = new FakeClock();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const informer = new Informer({ client, clock, log: silentLogger }, CONFIG_MAPS);
  void informer.run(stop.signal);
  return { informer, clock };
}

test("after a 410 it lists again, and tells only what changed meanwhile", async () => {
  const lists = [
    [object("same", "1", "1"), object("gone", "2", "2"), object("remade", "3", "3"), object("changed", "4", "4")],
    [object("same", "1", "1"), object("remade", "5", "5"), object("changed", "4", "6")],
  ];
  const expiry = Promise.withResolvers();
  const { informer, clock } = start({
    list: async () => ({ items: lists.shift(), metadata: { resourceVersion: "9" } }),
    watch: () => (lists.length > 0 ? expiry.promise : never()),
  });
  await clock.advance(0);
  const changes = [];
  informer.subscribe(({ old, current }) => changes.push([old?.metadata.uid, current?.metadata.uid].join(">")));
  changes.length = 0;
  expiry.reject(expiredError("too old"));
  await clock.advance(0);
  expect(changes).toEqual(["2>", "3>", ">5", "4>4"]);
});

test("a server that hangs up at once is asked ever less often, from the last version seen", async () => {
  const asked = [];
  const { clock } = start({
    list: async () => ({ items: [], metadata: { resourceVersion: "1" } }),
    async watch(_resource, { resourceVersion }, onEvent) {
      asked.push(`${resourceVersion}@${clock.monotonicMs()}`);
      onEvent({ type: "BOOKMARK", object: object("", "", `${asked.length + 1}`) });
    },
  });
  await clock.advance(1000);
  expect(asked).toEqual(["1@0", "2@0", "3@100", "4@300", "5@700"]);
});
