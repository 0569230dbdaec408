import { describe, test } from "vitest";
import { fullRun } from "../../../test/support/full-run.ts";
import { FakeClock } from "../../clock/fake.ts";
import { checkAgainstModel } from "../random.suite.ts";
import { storeContract } from "../store.suite.ts";
import { openCluster } from "./cluster.suite.ts";

/** The store of one member. Closing it closes the cluster. */
async function openMember(clock, count, place) {
  const seats = await openCluster(count, { clock });
  const { store } = seats[place];
  const [advance, close] = [clock.advance.bind(clock), store[Symbol.asyncDispose].bind(store)];
  // Time passes for all members alike, so none may be behind when it does.
  clock.advance = async (deltaMs) => {
    await Promise.allSettled(seats.map((each) => each.store.currentRevision()));
    await advance(deltaMs);
  };
  store[Symbol.asyncDispose] = async () => {
    await close();
    await Promise.all(seats.toSpliced(place, 1).map((each) => each.close()));
  };
  return store;
}

describe("on a lone member", () => storeContract((clock) => openMember(clock, 1, 0)));
describe.runIf(fullRun)("through a follower of three", () => storeContract((clock) => openMember(clock, 3, 1)));
describe.runIf(fullRun)("through the leader of three", () => storeContract((clock) => openMember(clock, 3, 0)));

test("through a follower of three, random calls get a simple model's answers", async () => {
  const clock = new FakeClock();
  await checkAgainstModel({ store: await openMember(clock, 3, 1), clock, seed: 5, rounds: 90 });
});
