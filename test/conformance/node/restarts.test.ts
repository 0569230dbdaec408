import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { expectInitialization, HELD_BACK, untilIncomplete } from "./init-containers.ts";
import { ended, mounted, removePod, statusesOf, WAIT } from "./parts.ts";

// These wait out the kubelet's back-off, so they share a file and wait together.
const FIVE_RESTARTS_MS = 480_000;

conforms.slowly("cba72d", "a container that keeps failing its probe has a restart count that only rises", async (t) => {
  await using record = await t.record(PODS);
  const script = "trap 'exit 0' TERM; touch /tmp/healthz; httpd -p 8080 -h /tmp; sleep 2; rm /tmp/healthz";
  const livenessProbe = { httpGet: { port: 8080, path: "/healthz" }, periodSeconds: 1, failureThreshold: 2 };
  await t.createPod("ailing", { containers: [container("main", `${script}; ${WAIT}`, { livenessProbe })] });
  const countOf = ({ containerStatuses }) => containerStatuses?.[0].restartCount ?? 0;
  await t.eventually(
    async () => expect(countOf((await t.get(PODS, "ailing")).status)).toBeGreaterThanOrEqual(5),
    FIVE_RESTARTS_MS,
  );
  const counts = (await statusesOf(record, "ailing")).map(countOf);
  expect(counts).toEqual(counts.toSorted((a, b) => a - b));
  await t.untilEvent("ailing", "Normal Killing Container main failed liveness probe, will be restarted");
});

conforms.slowly("e76271", "an init container that keeps failing is tried again, and holds back the rest", async (t) => {
  const failing = { restartCount: expect.toSatisfy((count) => count >= 3), lastState: ended(4).state };
  await expectInitialization(t, "Always", ["exit 4", "true", ""], {
    phase: "Pending",
    initContainerStatuses: [failing, HELD_BACK],
    containerStatuses: [HELD_BACK],
  });
  await untilIncomplete(t, "first second");
});

conforms("becbdc", "a container that fails, succeeds and then stays is restarted as its policy says", async (t) => {
  const script = `echo >>/runs/log; case $(wc -l </runs/log) in 1) exit 1;; 2) exit 0;; esac; ${WAIT}`;
  const completed = ended(0, { reason: "Completed" });
  const outcomes = {
    Always: { phase: "Running", Ready: "True", containerStatuses: [{ restartCount: 2, state: { running: {} } }] },
    OnFailure: { phase: "Succeeded", Ready: "False", containerStatuses: [{ restartCount: 1, ...completed }] },
    Never: { phase: "Failed", Ready: "False", containerStatuses: [{ restartCount: 0, ...ended(1) }] },
  };
  const policies = Object.keys(outcomes);
  const volumes = [{ name: "runs", emptyDir: { medium: "Memory" } }];
  const containers = [container("main", script, mounted("runs"))];
  for (const restartPolicy of policies) {
    await t.createPod(restartPolicy.toLowerCase(), { restartPolicy, volumes, containers });
  }
  // The first takes longest, so the others have had the time for a restart too many.
  for (const policy of policies) await t.untilPod(policy.toLowerCase(), outcomes[policy]);
  await Promise.all(policies.map((policy) => removePod(t, policy.toLowerCase())));
});
