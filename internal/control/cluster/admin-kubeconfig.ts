import { chmod, chown, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ServerConfig } from "../../config/server-config.ts";
import { explainWriteError } from "../../errors/explain.ts";
import { hasCode } from "../../errors/inspect.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { Logger } from "../../log/logger.ts";
import { groupIdOf } from "../../process/group.ts";
import type { Certificates } from "./certificates.ts";

export interface AdminKubeconfigOptions {
  path: string;
  mode: number;
  /** A name or a number. */
  group?: string;
  directoryMode?: number;
  serverUrl: string;
  certificates: Pick<Certificates, "serverCa" | "admin">;
}

/** A copy by which proa's commands find the server of a data directory. */
export function ownKubeconfigPath(dataDirectory: string): string {
  return join(dataDirectory, "server/cred/admin.kubeconfig");
}

/** The operator's, and that copy. */
export async function writeAdminKubeconfigs(
  { config, log }: { config: ServerConfig; log: Logger },
  content: Pick<AdminKubeconfigOptions, "serverUrl" | "certificates">,
): Promise<void> {
  const own = { path: ownKubeconfigPath(config.dataDirectory), mode: 0o600, directoryMode: 0o700 };
  await Promise.all([
    writeAdminKubeconfig({ ...config.kubeconfig, ...content }),
    // A full disk must not stop a start.
    writeAdminKubeconfig({ ...own, ...content }).catch((error: unknown) =>
      log.warn("proa's commands may not find this server", { error }),
    ),
  ]);
}

/** Writes the administrator's kubeconfig, unless the file already says the same. */
export async function writeAdminKubeconfig(options: AdminKubeconfigOptions): Promise<void> {
  const { path, group } = options;
  const groupId = group === undefined ? undefined : await groupIdOf("--write-kubeconfig-group", group);
  try {
    await save(renderKubeconfig(options), options);
    if (groupId !== undefined && (await stat(path)).isFile()) await chown(path, -1, groupId);
  } catch (cause) {
    throw explainWriteError(cause, `the kubeconfig ${options.path}`, "--write-kubeconfig");
  }
}

async function save(content: string, { path, mode, directoryMode = 0o755 }: AdminKubeconfigOptions): Promise<void> {
  const existing = await stat(path).catch((error: unknown) => {
    if (!hasCode(error, "ENOENT")) throw error;
  });
  if (existing === undefined) {
    await makeDirectoryDurably(dirname(path), { mode: directoryMode });
    return writeFileDurably(path, content, { mode });
  }
  // Neither a device such as /dev/null nor a symbolic link may be replaced by a file.
  if (!existing.isFile()) return writeFile(path, content);
  if ((await readTextIfPresent(path)) !== content) return writeFileDurably(await realpath(path), content, { mode });
  if ((existing.mode & 0o7777) !== mode) await chmod(path, mode);
}

function renderKubeconfig({ serverUrl, certificates: { serverCa, admin } }: AdminKubeconfigOptions): string {
  const base64 = (pem: string): string => Buffer.from(pem).toString("base64");
  // Scripts cut the URL out of this line, so it is quoted only where YAML needs that.
  const server = /^https:\/\/[\w.:[\]-]*[\w\]]$/.test(serverUrl) ? serverUrl : JSON.stringify(serverUrl);
  return `apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: ${base64(serverCa.certificate)}
    server: ${server}
  name: default
contexts:
- context:
    cluster: default
    user: default
  name: default
current-context: default
kind: Config
users:
- name: default
  user:
    client-certificate-data: ${base64(admin.certificate)}
    client-key-data: ${base64(admin.key)}
`;
}
