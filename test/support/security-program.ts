// An identity provider, with webhooks for tokens, access and audit events: security-program.ts PORT SETTINGS-FILE
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";

/** `calls` gets what the webhooks are sent. `settings.keys` may be changed while it runs. */
export async function serveSecurity(port, settings, calls = []) {
  const answers = {
    "/.well-known/openid-configuration": () => ({ issuer: origin(), jwks_uri: `${origin()}/keys` }),
    "/keys": () => ({ keys: settings.keys }),
    "/calls": () => calls,
    "/audit": () => ({}),
    "/authenticate": (review) => {
      const [, username, audience] = review.spec.token.split(":");
      const user = { username, uid: "7", groups: ["hooked"], extra: { by: ["hook"] } };
      const status = { authenticated: review.spec.token.startsWith("hook:"), user, audiences: audience && [audience] };
      return { ...review, status };
    },
    "/authorize": (review) => {
      const verdict = review.spec.user.replace("hook-", "");
      if (verdict === "broken") return undefined;
      return { ...review, status: { allowed: verdict === "allowed", denied: verdict === "denied", reason: verdict } };
    },
  };
  const server = createServer(settings.tls, async (request, response) => {
    const path = request.url.split("?")[0];
    const body = JSON.parse((await text(request)) || "null");
    if (body !== null) calls.push({ path, authorization: request.headers.authorization, body });
    const answer = answers[path]?.(body);
    response.writeHead(answer ? 200 : 400, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  const origin = () => `https://127.0.0.1:${server.address().port}`;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server;
}

if (import.meta.main) {
  await serveSecurity(Number(process.argv[2]), JSON.parse(readFileSync(process.argv[3], "utf8")));
  console.log("listening");
}
