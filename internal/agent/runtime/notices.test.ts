import { expect, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { POD_UID_LABEL, watchRuntime } from "./notices.ts";

test("a runtime without events is listed, and only its changes are told", async () => {
  const containers = ["a", "b"].map((id) => ({ id, state: "CONTAINER_RUNNING", labels: { [POD_UID_LABEL]: "pod" } }));
  const cri = { listPodSandbox: async () => ({ items: [] }), listContainers: async () => ({ containers }) };
  const clock = new FakeClock();
  await using watch = watchRuntime({ cri, endpoint: "", runtimeName: "cri-o", clock, log: silentLogger });
  const notices = [];
  watch.subscribe((notice) => notices.push(notice));
  await expect.poll(() => notices).toEqual([{ kind: "resync" }]);
  containers[1].state = "CONTAINER_EXITED";
  await clock.advance(5000);
  await expect.poll(() => notices).toEqual([{ kind: "resync" }, { kind: "changed", id: "b", podUid: "pod" }]);
});
