import { expect, test } from "vitest";
import { FrameReader } from "./spdy-frames.ts";

test.each([2, 3, 6])("a control frame of type %i that has no room for its ID is refused by name", (type) => {
  const frame = Buffer.of(0x80, 3, 0, type, 0, 0, 0, 1, 0);
  expect(() => [...new FrameReader().read(frame)]).toThrow("SPDY frame that is cut short");
});
