import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { renderImageArchive } from "./archive.ts";
import type { TarEntry } from "./tar.ts";

export const POSTGRES_IMAGE = "proa.test/postgres:15";

// A start that is cut short during initdb leaves no half-made database under the real name.
const START = `#!/bin/sh -e
if [ ! -d "$PGDATA" ]; then
  rm -rf "$PGDATA.new"
  initdb --auth=trust --no-locale -D "$PGDATA.new"
  mv "$PGDATA.new" "$PGDATA"
  sync "$PGDATA/.."
fi
exec postgres -c jit=off -c unix_socket_directories=/tmp
`;

/** PostgreSQL of Debian 12's packages, which scripts/lib/postgres-image.sh has fetched into the folder. */
export async function buildPostgresImage(toolsFolder: string): Promise<Uint8Array> {
  const base = await readFile(join(toolsFolder, "postgres-files.tar")).catch((cause: unknown) => {
    const fix = 'run "sudo scripts/test.sh --full --install-only"';
    throw new OperatorError(`PostgreSQL's files are not in ${toolsFolder}`, { fix, cause });
  });
  const text = (path: string, content: string): TarEntry => ({
    kind: "file",
    path,
    mode: 0o755,
    content: Buffer.from(content),
  });
  return renderImageArchive({
    names: [POSTGRES_IMAGE],
    base,
    files: [
      ...["sh", "rm", "mv", "sync"].map((name): TarEntry => ({ kind: "link", path: `bin/${name}`, target: "busybox" })),
      text("bin/start", START),
      text("etc/passwd", "postgres:x:999:999::/tmp:/bin/sh\n"),
    ],
    config: {
      Cmd: ["start"],
      User: "999:999",
      Env: ["PATH=/usr/lib/postgresql/15/bin:/bin", "PGDATA=/data/postgres", "PGHOST=/tmp"],
    },
  });
}
