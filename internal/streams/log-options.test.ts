import { expect, test } from "vitest";
import { logQueryOf, readLogOptions } from "./log-options.ts";

const read = (query) => readLogOptions(new URLSearchParams(query), "p");

test("the kubelet is sent what the client asked for", () => {
  const options = read("follow&previous=FALSE&tailLines=0&limitBytes=9223372036854775807&container=c");
  expect(`${logQueryOf(options)}`).toBe("follow=true&tailLines=0&limitBytes=9007199254740991");
});

test.each([
  ["tailLines=-1", 'PodLogOptions "p" is invalid: tailLines: Invalid value: -1: must be greater than or equal to 0'],
  ["limitBytes=0", "limitBytes: Invalid value: 0: must be greater than 0"],
  ["sinceSeconds=0", "sinceSeconds: Invalid value: 0: must be greater than 0"],
  ["sinceSeconds=1&sinceTime=2020-01-01T00:00:00Z", "[]: Forbidden: at most one of"],
  ["stream=Stdout", "stream: Forbidden: may not be specified"],
  ["tailLines=x", 'strconv.ParseInt: parsing "x": invalid syntax'],
  ["sinceTime=x", 'parsing time "x"'],
])("%s is refused", (query, message) => {
  expect(() => read(query)).toThrow(message);
});
