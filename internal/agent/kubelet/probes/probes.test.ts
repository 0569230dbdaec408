import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { check } from "./checks.ts";
import { Prober } from "./prober.ts";

function probing(container, rest = {}) {
  const clock = new FakeClock();
  const world = { result: "failure", troubles: [] };
  const prober = new Prober({
    ...{ clock, container, ageMs: 0, onChange() {}, ...rest },
    check: async () => ({ result: world.result, message: "no" }),
    onTrouble: (message) => world.troubles.push(message),
  });
  return { clock, world, prober };
}

test("readiness is noticed soon after a start, and lost only at the threshold", async () => {
  const { clock, world, prober } = probing({ readinessProbe: {} });
  await clock.advance(200);
  world.result = "success";
  await clock.advance(100);
  expect([prober.health.ready, world.troubles]).toEqual([true, []]);
  world.result = "failure";
  await clock.advance(20_000);
  expect(prober.health.ready).toBe(true);
  await clock.advance(10_000);
  expect(prober.health.ready).toBe(false);
  prober[Symbol.dispose]();
  expect(clock.pendingTimers).toBe(0);
});

test("a container keeps its reported health across a restart of the kubelet", async () => {
  const { clock, prober } = probing(
    { startupProbe: {}, readinessProbe: {} },
    { ageMs: 1e6, reported: { started: true, ready: true } },
  );
  await clock.advance(0);
  expect(prober.health).toEqual({ started: true, ready: true });
});

test("a startup probe has its whole allowance, and holds liveness back", async () => {
  const { clock, prober } = probing({ startupProbe: { failureThreshold: 5 }, livenessProbe: { failureThreshold: 1 } });
  await clock.advance(49_999);
  expect(prober.health).toEqual({ started: false, ready: false });
  await clock.advance(1);
  expect(prober.health.failed).toBe("startup");
});

test("a runtime that is away kills no container", async () => {
  const { clock, world, prober } = probing({ livenessProbe: { failureThreshold: 1 } });
  world.result = "unknown";
  await clock.advance(60_000);
  expect(prober.health.failed).toBeUndefined();
});

test("an HTTP probe follows redirects on its host alone, and gives up in time", async () => {
  const clock = new FakeClock();
  const redirects = { "/moved": "/absent", "/away": "http://elsewhere.invalid/", "/loop": "/loop" };
  await using server = createServer(({ url, headers }, response) => {
    if (url === "/hang") void clock.advance(1000);
    else if (url in redirects) response.writeHead(302, { location: redirects[url] }).end();
    else response.writeHead(url === "/ok?a=1" && headers.host === "shop" ? 200 : 404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const ask = async (path) => {
    const httpGet = { path, port: server.address().port, httpHeaders: [{ name: "Host", value: "shop" }] };
    const { result, message } = await check(
      { clock, podIp: "127.0.0.1" },
      { httpGet },
      1,
      new AbortController().signal,
    );
    return message ?? result;
  };
  expect(await ask("ok?a=1")).toBe("success");
  expect(await ask("/away")).toBe("success");
  expect(await ask("/moved")).toBe("HTTP probe failed with statuscode: 404");
  expect(await ask("/loop")).toBe("stopped after 10 redirects");
  expect(await ask("/hang")).toBe("no answer within 1s");
});
