import { createHash } from "node:crypto";
import { renderTar, type TarEntry } from "./tar.ts";

export interface Image {
  names: readonly string[];
  /** By Node's name for it. The default is this machine's. */
  processor?: string;
  /** A tar archive that lies below the files. */
  base?: Uint8Array;
  files: readonly TarEntry[];
  /** Fields of the OCI image configuration. */
  config: { Entrypoint?: string[]; Cmd?: string[]; Env?: string[]; User?: string };
}

/** An image, as `docker save` writes it. Equal images give equal bytes. */
export function renderImageArchive({ names, processor = process.arch, base, files, config }: Image): Uint8Array {
  const layers = [...(base ? [base] : []), renderTar(files)].map((content) => ({ content, digest: sha256(content) }));
  const configuration = renderJson({
    architecture: processor === "x64" ? "amd64" : processor,
    os: "linux",
    config,
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => `sha256:${digest}`) },
  });
  const layerPaths = layers.map(({ digest }) => `${digest}.tar`);
  const configurationPath = `${sha256(configuration)}.json`;
  const manifest = renderJson([{ Config: configurationPath, RepoTags: names, Layers: layerPaths }]);
  return renderTar([
    { kind: "file", path: "manifest.json", mode: 0o644, content: manifest },
    { kind: "file", path: configurationPath, mode: 0o644, content: configuration },
    ...layers.map(({ content, digest }): TarEntry => ({ kind: "file", path: `${digest}.tar`, mode: 0o644, content })),
  ]);
}

function renderJson(value: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(value));
}

function sha256(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
