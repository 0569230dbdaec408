import { expect } from "vitest";
import { PODS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { selfSignedTls } from "../../../internal/pki/self-signed.ts";
import { conforms } from "../support/conforms.ts";
import { programContainer } from "../support/containers.ts";
import { createService, WEB } from "./peers.ts";

/** Starts the pod `site`, and a Service of that name. */
async function startSite(t, { containerPorts, servicePorts }) {
  const { cert, key } = await selfSignedTls(["site"]);
  const site = programContainer("main", new URL("site-program.ts", import.meta.url), [cert, key], {
    ports: containerPorts,
    readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, timeoutSeconds: 10 },
  });
  await createService(t, "site", { ports: servicePorts });
  await t.startPod("site", { containers: [site] }, { labels: WEB });
  const root = t.path(SERVICES, `site:${servicePorts[0].name ?? ""}`, "proxy/");
  await t.eventually(async () => expect((await t.send("GET", root)).status).toBe(200));
}

conforms("0b7960 1266ed", "the proxy passes every method to a pod and a Service, with or without a path", async (t) => {
  await startSite(t, { servicePorts: [{ port: 80 }] });
  for (const root of [PODS, SERVICES].map((resource) => t.path(resource, "site", "proxy"))) {
    for (const method of ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"]) {
      const text = method === "HEAD" ? "" : `80 ${method} /a/b`;
      expect(await t.send(method, `${root}/a/b`), `${method} ${root}`).toMatchObject({ status: 200, text });
      expect(await t.send(method, `${root}?c=d`), `${method} ${root}`).toMatchObject(
        ["GET", "HEAD"].includes(method)
          ? { status: 301, headers: { location: `${root}/?c=d` } }
          : { status: 200, text: `80 ${method} /?c=d` },
      );
    }
  }
});

conforms("570c91", "the proxy finds the scheme and port, and makes a page's links lead back through it", async (t) => {
  await startSite(t, {
    containerPorts: [
      { name: "plain", containerPort: 81 },
      { name: "secure", containerPort: 444 },
    ],
    servicePorts: [
      { name: "named", port: 8080, targetPort: "plain" },
      { name: "numbered", port: 8081, targetPort: 82 },
      { name: "secure-named", port: 8443, targetPort: "secure" },
      { name: "secure-numbered", port: 8444, targetPort: 445 },
    ],
  });
  const targets = [
    [SERVICES, "site:named", 81],
    [SERVICES, "http:site:named", 81],
    [SERVICES, "site:numbered", 82],
    [SERVICES, "http:site:8081", 82],
    [SERVICES, "https:site:secure-named", 444],
    [SERVICES, "https:site:secure-numbered", 445],
    [PODS, "site", 81],
    [PODS, "site:80", 80],
    [PODS, "http:site:82", 82],
    [PODS, "https:site:443", 443],
  ];
  await Promise.all(
    targets.map(async ([resource, name, port]) => {
      const root = t.path(resource, name, "proxy");
      expect(await t.send("GET", `${root}/`), root).toMatchObject({ status: 200, text: `${port} GET /` });
      expect((await t.send("GET", `${root}/page`)).text).toBe(`<a href="${root}/next">next</a>`);
    }),
  );
});
