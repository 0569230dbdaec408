import { createReadStream, createWriteStream } from "node:fs";
import { type FileHandle, mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { Clock } from "../../../clock/clock.ts";
import { APISERVER_FLAG } from "../../../config/apiserver-settings.ts";
import type { AuditLogSettings } from "../../../config/audit-arguments.ts";
import { explainWriteError } from "../../../errors/explain.ts";
import { hasCode } from "../../../errors/inspect.ts";
import type { Logger } from "../../../log/logger.ts";

interface Deps {
  clock: Clock;
  log: Logger;
}

const DAY_MS = 86_400_000;
const STAMP = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3})$/;

/** One event to a line. A full file is renamed as upstream's is, to `NAME-2026-01-02T03-04-05.678.EXT`. */
export class AuditLogFile implements AsyncDisposable {
  readonly #settings: AuditLogSettings;
  readonly #deps: Deps;
  #file: FileHandle | undefined;
  #size = 0;
  #rotatedMs = 0;
  /** Lines that come during a write share the next one. */
  #next: { lines: string[]; written: Promise<void> } | undefined;
  #writing: Promise<unknown> = Promise.resolve();
  #tidying: Promise<unknown> = Promise.resolve();

  static async open(settings: AuditLogSettings, deps: Deps): Promise<AuditLogFile> {
    const log = new AuditLogFile(settings, deps);
    if (settings.path === "-") return log;
    await log.#open().catch((cause: unknown) => {
      throw explainWriteError(cause, `the audit log ${settings.path}`, `${APISERVER_FLAG} audit-log-path`);
    });
    log.#tidyLater();
    return log;
  }

  private constructor(settings: AuditLogSettings, deps: Deps) {
    this.#settings = settings;
    this.#deps = deps;
  }

  append(events: readonly string[]): Promise<void> {
    if (this.#next === undefined) {
      const lines: string[] = [];
      const written = this.#writing.then(() => {
        this.#next = undefined;
        return this.#write(Buffer.from(`${lines.join("\n")}\n`));
      });
      this.#next = { lines, written };
      this.#writing = written.catch(() => {});
    }
    for (const event of events) this.#next.lines.push(event);
    return this.#next.written;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#writing;
    await Promise.all([this.#tidying, this.#close()]);
  }

  async #write(bytes: Buffer): Promise<void> {
    if (this.#settings.path === "-") return await new Promise((done) => process.stdout.write(bytes, () => done()));
    try {
      if (this.#size > 0 && this.#size + bytes.length > this.#settings.maxBytes) await this.#rotate();
      await (this.#file ?? (await this.#open())).appendFile(bytes);
      this.#size += bytes.length;
    } catch (error) {
      await this.#close();
      throw error;
    }
  }

  async #open(): Promise<FileHandle> {
    await mkdir(dirname(this.#settings.path), { recursive: true, mode: 0o700 });
    const file = await open(this.#settings.path, "a+", 0o600);
    this.#file = file;
    this.#size = (await file.stat()).size;
    // A full disk or a power cut may have left half a line, which must not spoil the next.
    const last = this.#size > 0 ? (await file.read(Buffer.alloc(1), 0, 1, this.#size - 1)).buffer.toString() : "\n";
    if (last !== "\n") await file.appendFile("\n");
    return file;
  }

  async #close(): Promise<void> {
    const file = this.#file;
    this.#file = undefined;
    await file?.close().catch(() => {});
  }

  async #rotate(): Promise<void> {
    const { path } = this.#settings;
    await this.#close();
    this.#rotatedMs = Math.max(this.#rotatedMs + 1, this.#deps.clock.nowMs());
    const stamp = new Date(this.#rotatedMs).toISOString().slice(0, -1).replaceAll(":", "-");
    const extension = extname(path);
    await rename(path, `${path.slice(0, path.length - extension.length)}-${stamp}${extension}`).catch(
      (error: unknown) => {
        if (!hasCode(error, "ENOENT")) throw error;
      },
    );
    this.#size = 0;
    this.#tidyLater();
  }

  #tidyLater(): void {
    this.#tidying = this.#tidying
      .then(() => tidyBackups(this.#settings, this.#deps.clock.nowMs()))
      .catch((error: unknown) => this.#deps.log.warn("cannot tidy the old audit logs", { error }));
  }
}

async function tidyBackups({ path, maxAgeDays, maxBackups, compresses }: AuditLogSettings, nowMs: number) {
  const [directory, extension] = [dirname(path), extname(path)];
  const prefix = `${basename(path, extension)}-`;
  const plain = new Set((await readdir(directory)).map((name) => name.replace(/\.gz$/, "")));
  const backups = [...plain].sort().flatMap((name) => {
    const stamp =
      name.startsWith(prefix) && name.endsWith(extension) ? basename(name, extension).slice(prefix.length) : "";
    return STAMP.test(stamp)
      ? { file: join(directory, name), madeMs: Date.parse(stamp.replace(STAMP, "$1:$2:$3Z")) }
      : [];
  });
  for (const [newer, { file, madeMs }] of backups.toReversed().entries()) {
    const isSpare = (maxBackups > 0 && newer >= maxBackups) || (maxAgeDays > 0 && nowMs - madeMs > maxAgeDays * DAY_MS);
    if (isSpare) await Promise.all([file, `${file}.gz`].map((it) => rm(it, { force: true })));
    else if (compresses) await compress(file);
  }
}

async function compress(file: string): Promise<void> {
  const source = await open(file).catch(() => undefined);
  if (source === undefined) return;
  await pipeline(
    createReadStream("", { fd: source }),
    createGzip(),
    createWriteStream(`${file}.gz`, { mode: 0o600, flush: true }),
  );
  await rm(file);
}
