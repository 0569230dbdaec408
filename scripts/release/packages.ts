import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, mkdtempDisposable, stat, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { KUBERNETES_VERSION } from "../../internal/api/version.ts";
import { run } from "../../internal/process/run.ts";
import { type Contents, copyWithMode, LICENCES_FILE, layOutInstaller, root } from "./layout.ts";

export interface PackageOptions extends Contents {
  /** The folder to write into. */
  output: string;
  /** gzip's, from 1 to 9. For a .deb, 0 is none. */
  level?: number;
}

const DEBIAN_ARCHITECTURES = { x64: "amd64", arm64: "arm64" };
// Docker's containerd.io has both containerd and runc, and conflicts with the distribution's.
const DEPENDS = [
  ...["containerd (>= 1.6) | containerd.io (>= 1.6)", "runc | containerd.io", "containernetworking-plugins"],
  ...["nftables", "iptables", "conntrack", "iproute2", "mount", "libc6 (>= 2.34)", "libstdc++6 (>= 11)"],
];

// The installer links /usr/bin/proa to the package's file, so the old executable is still there to roll back to.
const POSTINST = `#!/bin/sh
set -e
[ "$1" = configure ] || exit 0
if [ ! -d /run/systemd/system ] || { [ -x /usr/sbin/policy-rc.d ] && ! /usr/sbin/policy-rc.d proa start; }; then
  export PROA_SKIP_START=true
fi
exec bash /usr/lib/proa/lib/installer.sh --offline
`;
const PRERM = `#!/bin/sh
set -e
[ "$1" = remove ] && [ -e /etc/proa/install/programs ] || exit 0
exec /usr/lib/proa/proa uninstall --keep-data
`;

/** Its name has no version, so that the installer can find it in any release's folder. */
export async function buildArchive(options: PackageOptions): Promise<string> {
  const { processor, licences, output, level = 6 } = options;
  const name = `proa-linux-${processor}`;
  await using work = await mkdtempDisposable(join(output, ".archive-"));
  await layOutInstaller(join(work.path, name), options);
  await copyWithMode(join(root, "LICENSE"), join(work.path, name, "LICENSE"), 0o644);
  await copyWithMode(licences, join(work.path, name, LICENCES_FILE), 0o644);
  const archive = join(output, `${name}.tar.gz`);
  const flags = ["--owner=0", "--group=0", "--sort=name", `--use-compress-program=gzip -n -${level}`];
  await run("tar", [...flags, "-cf", archive, "-C", work.path, name]);
  return archive;
}

export async function buildDeb(options: PackageOptions & { version?: string }): Promise<string> {
  const { processor, executable, licences, output, level = 6 } = options;
  const { version = KUBERNETES_VERSION.gitVersion.slice(1) } = options;
  await using work = await mkdtempDisposable(join(output, ".deb-"));
  const tree = join(work.path, "tree");
  const [control, documents] = [join(tree, "DEBIAN"), join(tree, "usr/share/doc/proa")];
  for (const folder of [control, documents]) await mkdir(folder, { recursive: true, mode: 0o755 });
  await layOutInstaller(join(tree, "usr/lib/proa"), options);
  await copyWithMode(join(root, "LICENSE"), join(documents, "copyright"), 0o644);
  await copyWithMode(licences, join(documents, LICENCES_FILE), 0o644);
  const fields = {
    Package: "proa",
    Version: version,
    Architecture: DEBIAN_ARCHITECTURES[processor],
    Maintainer: "The proa project",
    "Installed-Size": Math.ceil((await stat(executable)).size / 1024),
    Depends: DEPENDS.join(", "),
    Recommends: "kubectl | kubernetes-client, ethtool",
    Section: "admin",
    Priority: "optional",
    Description: "Kubernetes in one executable\n A whole cluster for edge boxes, homelabs and CI.",
  };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\n`);
  await writeFile(join(control, "control"), lines.join(""));
  await writeFile(join(control, "postinst"), POSTINST, { mode: 0o755 });
  await writeFile(join(control, "prerm"), PRERM, { mode: 0o755 });
  const deb = join(output, `proa_${version}_${fields.Architecture}.deb`);
  const compression = level === 0 ? ["-Znone"] : ["-Zgzip", `-z${level}`];
  await run("dpkg-deb", ["--root-owner-group", ...compression, "--build", tree, deb]);
  return deb;
}

export async function writeChecksums(output: string, files: readonly string[]): Promise<void> {
  const lines = files.map(async (file) => {
    const hash = createHash("sha256");
    await pipeline(createReadStream(file), hash);
    return `${hash.digest("hex")}  ${basename(file)}\n`;
  });
  await writeFile(join(output, "SHA256SUMS"), (await Promise.all(lines)).join(""));
}
