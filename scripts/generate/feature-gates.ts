import { writeFile } from "node:fs/promises";
import { join } from "node:path";

const GATE = /^kubernetes_feature_enabled\{name="(\w+)".*\} ([01])$/gm;

/** Writes whether each feature gate is on, from the metrics of an upstream API server that was given none. */
export async function generateFeatureGates(metrics: string, directory: string): Promise<void> {
  const gates = Object.fromEntries(metrics.matchAll(GATE).map(([, name, value]) => [name, value === "1"]));
  await writeFile(join(directory, "feature-gates.json"), `${JSON.stringify(gates, null, 1)}\n`);
}
