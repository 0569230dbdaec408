import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { buildPauseImage } from "../../images/pause.ts";
import type { AssetName } from "../../internal/assets/assets.ts";
import { bundle } from "./bundle.ts";
import { compile } from "./compile.ts";
import { buildDescriptions } from "./descriptions.ts";

const root = join(import.meta.dirname, "../..");

/** How to make each file that rides inside the executable. `readAsset` takes exactly these names. */
export const ASSETS: Record<AssetName, (processor: string) => Promise<Uint8Array | string>> = {
  "descriptions.json.gz": buildDescriptions,
  "ingress.cjs": () => bundle(join(root, "internal/agent/ingress/proxy/main.ts")),
  "pause.tar": buildPauseImage,
  "sqlite.node": (processor) => readFile(join(root, `node_modules/better-sqlite3/prebuilds/linux-${processor}.node`)),
  "store-worker.cjs": () => bundle(join(root, "internal/kine/sqlite/worker.ts")),
  "trim.node": (processor) => compile(join(root, "internal/lifecycle/trim.c"), ["-shared", "-fPIC"], processor),
};
