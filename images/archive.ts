import { createHash } from "node:crypto";
import { renderTar, type TarEntry } from "./tar.ts";

export interface Image {
  names: readonly string[];
  files: readonly TarEntry[];
  /** Fields of the OCI image configuration. */
  config: { Entrypoint?: string[]; Cmd?: string[]; Env?: string[]; User?: string };
}

/** A one-layer image for this machine's processor, as `docker save` writes it. Equal images give equal bytes. */
export function renderImageArchive({ names, files, config }: Image): Uint8Array {
  const layer = renderTar(files);
  const configuration = renderJson({
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config,
    rootfs: { type: "layers", diff_ids: [`sha256:${sha256(layer)}`] },
  });
  const layerPath = `${sha256(layer)}.tar`;
  const configurationPath = `${sha256(configuration)}.json`;
  const manifest = renderJson([{ Config: configurationPath, RepoTags: names, Layers: [layerPath] }]);
  return renderTar([
    { kind: "file", path: "manifest.json", mode: 0o644, content: manifest },
    { kind: "file", path: configurationPath, mode: 0o644, content: configuration },
    { kind: "file", path: layerPath, mode: 0o644, content: layer },
  ]);
}

function renderJson(value: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(value));
}

function sha256(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
