import { expect } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { PODS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { deploymentOf, kubectlOn, serviceOf } from "./manifests.ts";

/** A Deployment and its Service. The script answers `/cgi-bin/book`, with the query as `$QUERY_STRING`. */
function tierOf(name, replicas, script, background = ":") {
  const start = `mkdir /tmp/cgi-bin; echo "$BOOK" >/tmp/cgi-bin/book; chmod +x /tmp/cgi-bin/book
    ${background} & trap 'exit 0' TERM; httpd -f -p 80 -h /tmp & wait`;
  const env = [{ name: "BOOK", value: `#!/bin/sh\nprintf 'Content-Type: text/plain\\r\\n\\r\\n'\n${script}` }];
  return [serviceOf(name, 80), deploymentOf(name, replicas, container("main", start, { env }))];
}

const fetching = (url) => `timeout 5 wget -qO- "http://${url}"`;
const COPY = `while sleep 1; do ${fetching("primary/entry")} >/tmp/new && mv /tmp/new /tmp/entry; done`;

// The front writes to the primary, and reads from the replicas, which copy from it.
const GUESTBOOK = [
  ...tierOf("primary", 1, 'echo "$QUERY_STRING" >/tmp/entry; echo stored'),
  ...tierOf("replica", 2, "cat /tmp/entry", COPY),
  ...tierOf(
    "front",
    1,
    `if [ -n "$QUERY_STRING" ]; then ${fetching("primary/cgi-bin/book?$QUERY_STRING")}; else ${fetching("replica/cgi-bin/book")}; fi`,
  ),
];

conforms("c5eca9", "kubectl starts three tiers that pass an entry along by name, and removes them", async (t) => {
  await kubectlOn(t, ["create"], GUESTBOOK);
  await t.kubectl(["wait", "deployments", "--all", "--for=condition=Available", "--timeout=3m"]);
  const untilAnswer = (query, text) =>
    t.eventually(async () =>
      expect(await t.send("GET", t.path(SERVICES, "front", `proxy/cgi-bin/book${query}`))).toMatchObject({
        status: 200,
        text,
      }),
    );
  await untilAnswer("?entry=hello", "stored\n");
  await untilAnswer("", "entry=hello\n");

  await kubectlOn(t, ["delete", "--grace-period=0", "--force"], GUESTBOOK);
  for (const resource of [DEPLOYMENTS, SERVICES, PODS]) await t.untilCount(resource, 0);
});
