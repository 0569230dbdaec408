import { join } from "node:path";
import { PAUSE_IMAGE_NAME } from "../internal/assets/pause-image-name.ts";
import { compile } from "../scripts/build/compile.ts";
import { renderImageArchive } from "./archive.ts";

export async function buildPauseImage(processor: string = process.arch): Promise<Uint8Array> {
  const content = await compile(join(import.meta.dirname, "pause.c"), ["-static", "-no-pie", "-fno-pie"], processor);
  return renderImageArchive({
    names: [PAUSE_IMAGE_NAME],
    processor,
    files: [{ kind: "file", path: "pause", mode: 0o755, content }],
    config: { Entrypoint: ["/pause"], User: "65535:65535" },
  });
}
