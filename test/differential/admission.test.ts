import { describe } from "vitest";
import { classesSuite } from "./admission/classes.suite.ts";
import { limitRangerSuite } from "./admission/limit-ranger.suite.ts";
import { objectsSuite } from "./admission/objects.suite.ts";
import { OTHER_LISTS, otherListsSuite } from "./admission/other-lists.suite.ts";
import { podSecuritySuite } from "./admission/pod-security.suite.ts";
import { quotaSuite } from "./admission/quota.suite.ts";
import { usePair } from "./support/pair.ts";

describe("the default plugins", () => {
  const pair = usePair();
  describe("PodSecurity", () => podSecuritySuite(pair));
  describe("ResourceQuota", () => quotaSuite(pair));
  describe("LimitRanger", () => limitRangerSuite(pair));
  describe("other objects", () => objectsSuite(pair));
  // Last, since a default class reaches into every namespace.
  describe("classes", () => classesSuite(pair));
});

describe("the enable and disable lists", () => otherListsSuite(usePair(OTHER_LISTS)));
