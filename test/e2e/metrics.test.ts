import { describeNodeSetups } from "../support/node-setups.ts";
import { metricsSuite } from "./metrics.suite.ts";

describeNodeSetups(metricsSuite);
