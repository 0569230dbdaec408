import { describeNodeSetups } from "../support/node-setups.ts";
import { streamsSuite } from "./streams.suite.ts";

describeNodeSetups(streamsSuite);
