// Prints the paths that a port serves to a caller with no credentials: port-program.ts ADDRESS PORT
import { request as requestPlainly } from "node:http";
import { request as requestSecurely } from "node:https";

const [host, port] = process.argv.slice(2);
const PATHS =
  `/ /api /api/v1/secrets /apis /cacerts /configz /containerLogs/default/web/web /debug/pprof/ /exec/default/web/web
  /health /healthz /livez /local-path /logs/ /metrics /metrics/cadvisor /openapi/v2 /openid/v1/jwks /pods /proa/v1/encryption
  /proa/v1/encryption/rotate /readyz /stats/summary /static/ /v1-proa/join /v1-proa/join-server /v1-proa/relay /v1-proa/tunnel
  /v3/kv/range /version /.well-known/openid-configuration`.split(/\s+/);

function isServed(request, method, path) {
  return new Promise((resolve) => {
    const options = {
      host,
      port,
      method,
      path,
      agent: false,
      rejectUnauthorized: false,
      signal: AbortSignal.timeout(10_000),
    };
    request(options, (response) => resolve(response.resume().statusCode < 400))
      .on("error", () => resolve(false))
      .end();
  });
}

const served = await Promise.all(
  PATHS.map(async (path) => {
    const tries = [requestPlainly, requestSecurely].flatMap((request) =>
      ["GET", "POST"].map((it) => isServed(request, it, path)),
    );
    return (await Promise.all(tries)).includes(true) ? path : [];
  }),
);
console.log(JSON.stringify(served.flat()));
