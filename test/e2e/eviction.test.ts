import { describeNodeSetups } from "../support/node-setups.ts";
import { evictionSuite } from "./eviction.suite.ts";

describeNodeSetups(evictionSuite);
