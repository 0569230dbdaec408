// A chart repository and a registry on one TLS port of loopback, with the chart "plain" 1.0.0 and one login.
// Arguments: PORT USER:PASSWORD FOLDER, which holds tls.crt, tls.key and plain-1.0.0.tgz
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";

const [port, login, folder] = process.argv.slice(2);
const read = (name) => readFileSync(join(folder, name));
const served = new Map();

function publish(mediaType, content, paths = []) {
  const digest = `sha256:${createHash("sha256").update(content).digest("hex")}`;
  const descriptor = { mediaType, digest, size: Buffer.byteLength(content) };
  for (const name of [digest, ...paths]) served.set(name, { ...descriptor, content });
  return descriptor;
}

const chart = { apiVersion: "v2", name: "plain", version: "1.0.0" };
const config = publish("application/vnd.cncf.helm.config.v1+json", JSON.stringify(chart));
const layer = publish("application/vnd.cncf.helm.chart.content.v1.tar+gzip", read("plain-1.0.0.tgz"), ["plain.tgz"]);
publish("application/vnd.oci.image.manifest.v1+json", JSON.stringify({ schemaVersion: 2, config, layers: [layer] }), [
  "1.0.0",
]);
publish("text/yaml", JSON.stringify({ apiVersion: "v1", entries: { plain: [{ ...chart, urls: ["plain.tgz"] }] } }), [
  "index.yaml",
]);

createServer({ cert: read("tls.crt"), key: read("tls.key") }, ({ url, headers }, response) => {
  if (!url.startsWith("/public/") && headers.authorization !== `Basic ${btoa(login)}`) {
    return response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
  }
  const { mediaType, digest, size, content } = served.get(url.split("/").at(-1)) ?? {};
  if (content === undefined) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": mediaType, "content-length": size, "docker-content-digest": digest });
  return response.end(content);
}).listen(Number(port), "127.0.0.1", () => console.log("listening"));
