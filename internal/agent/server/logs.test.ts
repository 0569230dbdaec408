import { expect, test } from "vitest";
import { pickLogContainer } from "./logs.ts";

const ended = (containerID) => ({ terminated: { containerID } });
const podWith = (state, lastState = {}) => ({
  metadata: { name: "p" },
  spec: { containers: [{ name: "c" }] },
  status: { containerStatuses: [{ name: "c", containerID: "now", state, lastState }] },
});

test.each([
  { pod: podWith({ running: {} }, ended("last")), previous: false, id: "now" },
  { pod: podWith({ running: {} }, ended("last")), previous: true, id: "last" },
  { pod: podWith(ended("done"), ended("last")), previous: false, id: "done" },
  { pod: podWith({ waiting: { reason: "CrashLoopBackOff" } }, ended("last")), previous: false, id: "last" },
])("picks $id when previous is $previous", ({ pod, previous, id }) => {
  expect(pickLogContainer(pod, "c", previous)).toBe(id);
});

test.each([
  { state: { waiting: { reason: "ContainerCreating" } }, message: "is waiting to start: ContainerCreating" },
  { state: { waiting: { reason: "ErrImagePull" } }, message: "is waiting to start: image can't be pulled" },
  { state: ended(undefined), message: "is terminated" },
])("says that it $message", ({ state, message }) => {
  expect(() => pickLogContainer(podWith(state), "c", false)).toThrow(`container "c" in pod "p" ${message}`);
});
