import { expect } from "vitest";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { hook, lines, removePod } from "./parts.ts";

const NOTE = `#!/bin/sh
echo $REQUEST_METHOD $QUERY_STRING $(head -c \${CONTENT_LENGTH:-0}) >>/tmp/calls
printf 'Content-Type: text/plain\\r\\n\\r\\nnoted'`;
const LISTEN = `mkdir /tmp/cgi-bin; cd /tmp; touch calls; printf %s "$NOTE" >cgi-bin/note; chmod +x cgi-bin/note
trap 'exit 0' TERM; httpd -f -p 8080 & wait`;

/** Starts a pod that notes each request, as its method, query and body. */
async function startListener(t) {
  const rest = {
    env: [{ name: "NOTE", value: NOTE }],
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 30 },
  };
  const { spec, status } = await t.startPod("listener", { containers: [container("main", LISTEN, rest)] });
  const host = status.podIP;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:8080/cgi-bin/note`;
  return {
    nodeName: spec.nodeName,
    httpGet: (query) => ({ httpGet: { host, port: 8080, path: `/cgi-bin/note?${query}` } }),
    wget: (query, flags = "") => `wget -qO- ${flags} "${url}?${query}"`,
    calls: async () => lines(await t.exec("listener", "cat /tmp/calls")),
  };
}

/** Shows that the hooks make these calls: one by the time the pod is ready, one between its deletion and its signal. */
async function expectHooks(t, listener, nodeName, lifecycle, [started, stopping]) {
  const script = `trap '${listener.wget("signalled")}; exit 0' TERM; touch /tmp/up; sleep 3600 & wait`;
  const readinessProbe = { ...hook("test -e /tmp/up"), periodSeconds: 1, timeoutSeconds: 30 };
  const containers = [container("main", script, { lifecycle, readinessProbe })];
  await t.startPod("hooked", { nodeName, terminationGracePeriodSeconds: 60, containers });
  expect(await listener.calls()).toEqual([started]);
  await removePod(t, "hooked");
  expect(await listener.calls()).toEqual([started, stopping, "GET signalled"]);
}

conforms("86eecc 2ef202 b330a7", "a container's command hooks run after its start and before its end", async (t) => {
  const listener = await startListener(t);
  const elsewhere = (await t.nodes()).find(({ metadata }) => metadata.name !== listener.nodeName);
  const lifecycle = {
    postStart: hook(listener.wget("started")),
    preStop: hook(listener.wget("stopping", "--post-data=farewell")),
  };
  await expectHooks(t, listener, elsewhere.metadata.name, lifecycle, ["GET started", "POST stopping farewell"]);
});

conforms("8e4c7f 16750b", "a container's HTTP hooks are called after its start and before its end", async (t) => {
  const listener = await startListener(t);
  const lifecycle = { postStart: listener.httpGet("started"), preStop: listener.httpGet("stopping") };
  await expectHooks(t, listener, listener.nodeName, lifecycle, ["GET started", "GET stopping"]);
});
