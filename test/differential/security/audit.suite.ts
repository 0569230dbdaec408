import { expect, test, vi } from "vitest";
import { CONFIG_MAPS, PODS, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import { containers } from "../access/setup.ts";
import { AUDIT_LOG, callsTo } from "./setup.ts";

const STAGES = ["RequestReceived", "ResponseStarted", "ResponseComplete"];

/** Without times, the words of refusals, and the annotations about latency. */
function comparable({ requestReceivedTimestamp, stageTimestamp, annotations = {}, ...event }) {
  expect(`${requestReceivedTimestamp} ${stageTimestamp}`).toMatch(/^(\S+\.\d{6}Z ?){2}$/);
  const kept = Object.entries(annotations).filter(([key]) => /^(authorization|pod-security)/.test(key));
  for (const status of [event.responseStatus, event.responseObject]) delete status?.message;
  return {
    ...event,
    annotations: Object.fromEntries(kept.map(([key, text]) => [key, text.replaceAll(/ \([^()]*\)/g, "")])),
  };
}

export function auditSuite(pair) {
  test("the log and the webhook get each stage that the policy asks for, at its level", () =>
    pair.agree(async (api) => {
      const { quiet } = api;
      let count = 0;
      const by = (headers = {}) => ({
        tls: {},
        headers: { authorization: "Bearer auditee", "audit-id": `${api.namespace}-${100 + count++}`, ...headers },
      });
      const map = api.path(CONFIG_MAPS, "seen");
      const created = await quiet.post(api.path(CONFIG_MAPS), { metadata: { name: "seen" }, data: { a: "b" } }, by());
      api.note("header", created.headers["audit-id"]);
      await quiet.put(map, { ...created.json, data: { a: "c" } }, by());
      await quiet.get(api.path(CONFIG_MAPS), by({ "x-forwarded-for": "198.51.100.1, nonsense" }));
      await quiet.get(`${api.path(CONFIG_MAPS)}?watch&timeoutSeconds=1`, by());
      await quiet.patch(map, "merge", { data: { d: "e" } }, by());
      await quiet.delete(map, { gracePeriodSeconds: 0 }, by());
      await quiet.get(map, by());
      await quiet.get(api.path(CONFIG_MAPS, "unseen"), by());
      await quiet.post(api.path(SECRETS), { metadata: { name: "hidden" }, stringData: { a: "hunter2" } }, by());
      await quiet.post(api.path(PODS), { metadata: { name: "a" }, spec: { containers } }, by());
      await quiet.get(api.path(SECRETS), by({ "impersonate-user": "nobody" }));
      await quiet.get("/audited", by({ authorization: "Bearer wrong" }));
      await quiet.get("/version", by());

      const inOrder = (events) =>
        events
          .filter(({ auditID }) => auditID.startsWith(api.namespace))
          .sort((a, b) => a.auditID.localeCompare(b.auditID) || STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));
      const whole = (read) =>
        vi.waitFor(async () => {
          const events = inOrder(await read());
          expect(events.filter(({ stage }) => stage === "ResponseComplete")).toHaveLength(count - 2);
          return events;
        }, 60_000);
      const { host } = api.server.cluster;
      const logged = await whole(async () =>
        (await host.readFile(AUDIT_LOG))
          .trim()
          .split("\n")
          .map((it) => JSON.parse(it)),
      );
      const sent = await whole(async () => (await callsTo(api, "/audit")).flatMap(({ body }) => body.items));
      expect(JSON.stringify(logged)).not.toMatch(/hunter2|aHVudGVyMg/);
      expect(sent.map(({ auditID, stage }) => [auditID, stage])).toEqual(
        logged.map(({ auditID, stage }) => [auditID, stage]),
      );
      for (const event of logged) api.note(`${event.verb} ${event.requestURI} ${event.stage}`, comparable(event));
      api.note("mode", (await host.run("stat", ["-c", "%a", AUDIT_LOG])).stdout);
    }));
}
