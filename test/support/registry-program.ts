// A registry on loopback that serves the test image under any name. Arguments: PORT USER:PASSWORD
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { buildBusyboxImage } from "../../images/busybox.ts";
import { ARCHITECTURE } from "../../internal/api/version.ts";

const [port, login] = process.argv.slice(2);
const blobs = new Map();

function publish(kind, content) {
  const digest = `sha256:${createHash("sha256").update(content).digest("hex")}`;
  const descriptor = { mediaType: `application/vnd.oci.image.${kind}`, digest, size: Buffer.byteLength(content) };
  blobs.set(digest, { ...descriptor, content });
  return descriptor;
}

const archive = { input: await buildBusyboxImage(), maxBuffer: Number.POSITIVE_INFINITY };
const layer = publish("layer.v1.tar", execFileSync("tar", ["-xO", "--wildcards", "*.tar"], archive));
const rootfs = { type: "layers", diff_ids: [layer.digest] };
const config = publish("config.v1+json", JSON.stringify({ architecture: ARCHITECTURE, os: "linux", rootfs }));
const manifest = publish("manifest.v1+json", JSON.stringify({ schemaVersion: 2, config, layers: [layer] }));

createServer(({ url, headers }, response) => {
  if (headers.authorization !== `Basic ${btoa(login)}`) {
    return response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
  }
  const { mediaType, digest, size, content } = blobs.get(url.split("/").at(-1)) ?? blobs.get(manifest.digest);
  response.writeHead(200, { "content-type": mediaType, "content-length": size, "docker-content-digest": digest });
  return response.end(content);
}).listen(Number(port), "127.0.0.1", () => console.log("listening"));
