import { describe } from "vitest";
import { fullRun, startProa, startUpstream } from "../support/index.ts";
import { streamsSuite } from "./streams.suite.ts";

describe("proa", () => streamsSuite(startProa));
describe.runIf(fullRun)("upstream", () => streamsSuite(startUpstream));
