import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AwsV4Signer } from "aws4fetch";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { isPem, type S3Config } from "../../config/snapshot-s3.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { byAge, createdMsOf, type Shelf, type Shelved } from "./shelf.ts";

// The most that S3 takes in one request.
const MAX_OBJECT_BYTES = 5 * 1024 ** 3;
const EMPTY_SHA256 = createHash("sha256").digest("hex");

const FIXES: Record<number, string> = {
  301: "check --etcd-s3-region and --etcd-s3-endpoint",
  400: "check --etcd-s3-region, and whether the server speaks HTTPS",
  403: "check the keys, what they may do in the bucket, and this host's clock",
  404: "check --etcd-s3-bucket and --etcd-s3-folder; proa makes no bucket",
};

interface Call {
  method: "GET" | "PUT" | "DELETE";
  /** For the error: "cannot ...". */
  purpose: string;
  name?: string;
  query?: Record<string, string>;
  upload?: { path: string; sizeBytes: number; sha256: string };
}

/** A folder in an S3 bucket. It follows no redirect. */
export class Bucket implements Shelf, AsyncDisposable {
  readonly retention: number;
  readonly #config: S3Config;
  readonly #dispatcher: Dispatcher;
  readonly #signal: AbortSignal;

  private constructor(config: S3Config, retention: number, dispatcher: Dispatcher, signal: AbortSignal) {
    this.retention = config.retention ?? retention;
    this.#config = config;
    this.#dispatcher = dispatcher;
    this.#signal = signal;
  }

  static async open(config: S3Config, retention: number, signal: AbortSignal): Promise<Bucket> {
    const tls = { ca: await readCa(config.ca), rejectUnauthorized: config.verifiesServer };
    const dispatcher =
      config.proxy === undefined ? new Agent({ connect: tls }) : new ProxyAgent({ uri: config.proxy, requestTls: tls });
    return new Bucket(config, retention, dispatcher, signal);
  }

  locationOf(name: string): string {
    return `s3://${this.#config.bucket}/${this.#config.folder}${name}`;
  }

  async list(): Promise<Shelved[]> {
    const { folder } = this.#config;
    const found: Shelved[] = [];
    let next: string | undefined;
    do {
      const query = { "list-type": "2", prefix: folder, delimiter: "/", ...(next && { "continuation-token": next }) };
      const xml = await this.#call({ method: "GET", purpose: "list", query }, readListing);
      for (const [, item = ""] of xml.matchAll(/<Contents>(.*?)<\/Contents>/gs)) {
        const name = textIn(item, "Key")?.slice(folder.length);
        if (!name || name.startsWith(".")) continue;
        const createdMs = createdMsOf(name, Date.parse(textIn(item, "LastModified") ?? "") || 0);
        found.push({ name, location: this.locationOf(name), sizeBytes: Number(textIn(item, "Size")), createdMs });
      }
      next = textIn(xml, "IsTruncated") === "true" ? textIn(xml, "NextContinuationToken") : undefined;
    } while (next);
    return found.sort(byAge);
  }

  /** The request is signed with the file's hash, so S3 refuses one that was changed on the way. */
  async upload(name: string, path: string): Promise<void> {
    const { size: sizeBytes } = await stat(path);
    if (sizeBytes > MAX_OBJECT_BYTES) {
      throw new OperatorError(`${path} is over 5 GiB, the most that proa uploads`, {
        fix: "copy it with an S3 client",
      });
    }
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    const upload = { path, sizeBytes, sha256: hash.digest("hex") };
    await this.#call({ method: "PUT", purpose: "upload", name, upload }, (body) => body.dump());
  }

  download(name: string, path: string): Promise<void> {
    const save = (body: Readable) => pipeline(body, createWriteStream(path, { mode: 0o600 }));
    return this.#call({ method: "GET", purpose: "download", name }, save);
  }

  remove(name: string): Promise<void> {
    return this.#call({ method: "DELETE", purpose: "delete", name }, (body) => body.dump());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #call<T>(call: Call, read: (body: Dispatcher.ResponseData["body"]) => Promise<T>): Promise<T> {
    const problem = `cannot ${call.purpose} ${this.locationOf(call.name ?? "")}`;
    const timeout = AbortSignal.timeout(this.#config.timeoutMs);
    const file = call.upload && createReadStream(call.upload.path);
    try {
      const { url, headers } = await this.#sign(call);
      const signal = AbortSignal.any([this.#signal, timeout]);
      const options = { method: call.method, headers, body: file, signal, headersTimeout: 0, bodyTimeout: 0 };
      const { statusCode, body } = await request(url, { ...options, dispatcher: this.#dispatcher });
      if (statusCode < 300) return await read(body);
      const xml = await body.text();
      const said = [statusCode, textIn(xml, "Code"), textIn(xml, "Message")].filter(Boolean).join(" ");
      throw new OperatorError(`${problem}: the server says ${JSON.stringify(said.slice(0, 300))}`, {
        fix: FIXES[statusCode] ?? "check the S3 server",
      });
    } catch (cause) {
      this.#signal.throwIfAborted();
      if (cause instanceof OperatorError) throw cause;
      if (timeout.aborted) throw new OperatorError(`${problem} in time`, { fix: "raise --etcd-s3-timeout", cause });
      throw new OperatorError(`${problem}: ${messageOf(cause).trim()}`, {
        fix: "check --etcd-s3-endpoint, and --etcd-s3-endpoint-ca or --etcd-s3-insecure",
        cause,
      });
    } finally {
      file?.destroy();
    }
  }

  async #sign({ method, name, query = {}, upload }: Call): Promise<{ url: URL; headers: Record<string, string> }> {
    const { url: base, folder, region, credentials } = this.#config;
    const path = name === undefined ? "" : (folder + name).split("/").map(encodeStrictly).join("/");
    const search = Object.entries(query).map(([key, value]) => `${key}=${encodeStrictly(value)}`);
    const { url, headers } = await new AwsV4Signer({
      ...credentials,
      service: "s3",
      region,
      method,
      url: base + path + (search.length > 0 ? `?${search.join("&")}` : ""),
      headers: {
        "x-amz-content-sha256": upload?.sha256 ?? EMPTY_SHA256,
        ...(upload && { "content-length": String(upload.sizeBytes) }),
      },
    }).sign();
    return { url, headers: Object.fromEntries(headers) };
  }
}

async function readListing(body: Dispatcher.ResponseData["body"]): Promise<string> {
  const xml = await body.text();
  if (!xml.includes("<ListBucketResult")) throw new Error("the answer is not an S3 server's");
  return xml;
}

async function readCa(ca: string | undefined): Promise<string | undefined> {
  if (ca === undefined || isPem(ca)) return ca;
  const fix = "name a file that holds the CA's certificate in PEM";
  const text = await readFile(ca, "utf8").catch((cause: unknown) => {
    throw new OperatorError(`cannot read --etcd-s3-endpoint-ca ${ca}: ${messageOf(cause)}`, { fix, cause });
  });
  if (isPem(text)) return text;
  throw new OperatorError(`--etcd-s3-endpoint-ca ${ca} holds no certificate`, { fix });
}

/** As the signature has it. */
function encodeStrictly(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** S3's answers are flat, and have no attributes on the elements that are read here. */
function textIn(xml: string, element: string): string | undefined {
  const [, text] = new RegExp(`<${element}>([^<]*)</${element}>`).exec(xml) ?? [];
  return text?.replace(/&(#?\w+);/g, (whole, name: string) =>
    name.startsWith("#") ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES[name] ?? whole),
  );
}
