import { describe } from "vitest";
import { fullRun, startProa, startUpstream } from "../support/index.ts";
import { Upstream } from "../support/upstream.ts";
import { evictionSuite } from "./eviction.suite.ts";

describe("proa", () => {
  const start = (host, settings) =>
    startProa(host, { flags: Object.entries(settings).map((pair) => `--kubelet-arg=${pair.join("=")}`) });
  evictionSuite({ start, restart: (proa, settings) => proa.stop().then(() => start(proa.host, settings)) });
});

describe.runIf(fullRun)("upstream", () =>
  evictionSuite({
    start: (host, kubelet) => startUpstream(host, { flags: { kubelet } }),
    async restart(upstream, kubelet) {
      await upstream.stop("kubelet");
      const restarted = new Upstream(upstream.host, { parts: ["kubelet"], flags: { kubelet } });
      await restarted.start();
      return restarted;
    },
  }),
);
