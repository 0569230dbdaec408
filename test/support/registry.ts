import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { buildBusyboxImage } from "../../images/busybox.ts";
import { renderTar } from "../../images/tar.ts";
import { ARCHITECTURE } from "../../internal/api/version.ts";
import { waitFor } from "../../internal/sandbox/wait.ts";
import { toolPath } from "./tools.ts";

// YAML, TOML and HTTP's basic scheme each give some of these characters a meaning.
export const REGISTRY_LOGIN = { username: "me", password: '0 "a":b' };
const PASSWORD_BCRYPT = "$2y$04$abcdefghijklmnopqrstuumm.s0/epLpC5BtooLu3MC/7NpLnQz4O";

const digestOf = (content) => `sha256:${createHash("sha256").update(content).digest("hex")}`;
let busyboxLayer: Buffer | undefined;

/** Debian's docker-registry on a test host's loopback. Images go straight into its storage. */
export class Registry {
  readonly #host;
  readonly #folder: string;
  readonly #files = new Map();

  constructor(host, port) {
    this.#host = host;
    this.#folder = `/var/lib/registry-${port}`;
  }

  /** `tls` has a `certificate`, its `key`, and a `clientCa` if clients need one too. */
  static async start(host, port, { needsLogin = false, tls = undefined } = {}) {
    const registry = new Registry(host, port);
    const write = (name, content) => registry.#write(name, content);
    const config = {
      version: "0.1",
      storage: { filesystem: { rootdirectory: registry.#folder } },
      auth: needsLogin
        ? { htpasswd: { realm: "test", path: write("htpasswd", `${REGISTRY_LOGIN.username}:${PASSWORD_BCRYPT}\n`) } }
        : undefined,
      http: {
        addr: `127.0.0.1:${port}`,
        tls: tls && {
          certificate: write("tls.crt", tls.certificate),
          key: write("tls.key", tls.key),
          clientcas: tls.clientCa && [write("ca.crt", tls.clientCa)],
        },
      },
    };
    const args = ["serve", write("config.json", JSON.stringify(config))];
    await registry.#flush();
    const program = await host.start(toolPath("docker-registry"), args, { logName: `registry-${port}` });
    registry.log = () => program.log();
    await waitFor("the registry", async () => {
      if (!program.isRunning) throw new Error(program.log());
      return program.log().includes("listening on");
    });
    return registry;
  }

  /** Serves busybox as `PATH:TAG`, with `text` in the file /name. Returns the manifest's digest. */
  async publish(name, text = name) {
    const [path, tag] = name.split(":");
    const store = (kind, content) => {
      const digest = digestOf(content);
      const hex = digest.slice("sha256:".length);
      const place = kind.startsWith("manifest") ? "_manifests/revisions" : "_layers";
      this.#write(`docker/registry/v2/blobs/sha256/${hex.slice(0, 2)}/${hex}/data`, content);
      this.#write(`docker/registry/v2/repositories/${path}/${place}/sha256/${hex}/link`, digest);
      return { mediaType: `application/vnd.oci.image.${kind}`, digest, size: Buffer.byteLength(content) };
    };
    busyboxLayer ??= execFileSync("tar", ["-xO", "--wildcards", "*.tar"], {
      input: await buildBusyboxImage(),
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    const own = renderTar([{ kind: "file", path: "name", mode: 0o644, content: Buffer.from(text) }]);
    const layers = [store("layer.v1.tar", busyboxLayer), store("layer.v1.tar+gzip", gzipSync(own))];
    const rootfs = { type: "layers", diff_ids: [busyboxLayer, own].map(digestOf) };
    const config = store("config.v1+json", JSON.stringify({ architecture: ARCHITECTURE, os: "linux", rootfs }));
    const mediaType = "application/vnd.oci.image.manifest.v1+json";
    const { digest } = store("manifest.v1+json", JSON.stringify({ schemaVersion: 2, mediaType, config, layers }));
    await this.#flush();
    // The tag comes last and whole, since a pull may be under way.
    const link = this.#write(`docker/registry/v2/repositories/${path}/_manifests/tags/${tag}/current/new`, digest);
    await this.#flush();
    await this.#host.run("mv", [link, link.replace(/new$/, "link")]);
    return digest;
  }

  /** Starts to write it, but never over a blob that is being served. */
  #write(name, content) {
    const path = `${this.#folder}/${name}`;
    if (!this.#files.has(path) || name.endsWith("/new")) this.#files.set(path, this.#host.writeFile(path, content));
    return path;
  }

  #flush() {
    return Promise.all(this.#files.values());
  }
}
