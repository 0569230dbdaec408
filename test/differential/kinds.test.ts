import { describe, test } from "vitest";
import { compareFamilies } from "./kinds/services.ts";
import { usePair } from "./support/pair.ts";

/** What the generated cases cannot reach. The scripts share one pair of servers, since starting it takes a while. */
const AREAS = import.meta.glob("./kinds/*.ts", { eager: true, import: "scripts" });

describe("one IP family", () => {
  const pair = usePair();
  describe.for(Object.entries(AREAS))("%s", ([_file, scripts]) => {
    test.for(Object.keys(scripts))("%s", (name) => pair.agree(scripts[name]));
  });
});

describe("dual stack", () => {
  const pair = usePair({ "service-cluster-ip-range": "10.43.0.0/16,fd00::/112" });
  test("a Service's IP families", () => pair.agree(compareFamilies));
});
