import { ABSENT_FLAGS, type Ignored, withoutAbsent } from "./absent-flags.ts";
import { CLUSTER_FLAGS } from "./agent-config.ts";
import { withConfigFiles } from "./config-files.ts";
import { readEnvironment } from "./environment.ts";
import type { Flag, Values } from "./flags.ts";
import { withKubeletFile } from "./kubelet-file.ts";
import { readBackend } from "./network-config.ts";
import { SERVER_FLAGS } from "./server-flags.ts";
import { splitList } from "./values.ts";

/** Two ways to give one secret. Either replaces both from a weaker source. */
const TWINS = [
  ["token", "token-file"],
  ["agent-token", "agent-token-file"],
];

/** The text of each of a command's flags: from its command line, or else the environment, or else the files. */
export async function gatherSettings(
  commandLine: Values,
  flags: Record<string, Flag>,
  environment: NodeJS.ProcessEnv,
): Promise<{ values: Values; ignored: Ignored[] }> {
  const given = over(readEnvironment({ ...ABSENT_FLAGS, ...flags }, environment), commandLine);
  const files = await withConfigFiles({ config: given.config ?? [] }, { ...SERVER_FLAGS, ...flags });
  const forServers = serverKeysIn(files, flags, { joins: Boolean((given.server ?? files.server)?.length) });
  for (const name of forServers) delete files[name];

  const { values, ignored } = withoutAbsent(over(files, given));
  ignored.push(...forServers.map((setting) => ({ setting, why: "it is for servers, and this is an agent" })));
  const [dns, ...moreDns] = splitList(values["cluster-dns"] ?? []);
  if (dns !== undefined) values["cluster-dns"] = [dns];
  ignored.push(...moreDns.map((it) => ({ setting: `cluster-dns ${it}`, why: `DNS answers for all at ${dns}` })));
  return { values: { ...values, "kubelet-arg": await withKubeletFile(values["kubelet-arg"]) }, ignored };
}

function over(weaker: Values, stronger: Values): Values {
  const given = Object.entries(stronger).filter(([, texts]) => texts.length > 0);
  const replaced = TWINS.filter((twins) => given.some(([name]) => twins.includes(name))).flat();
  return Object.fromEntries([...Object.entries(weaker).filter(([name]) => !replaced.includes(name)), ...given]);
}

/** As with k3s, one file may serve a server and its agents. */
function serverKeysIn(files: Values, flags: Record<string, Flag>, { joins }: { joins: boolean }): string[] {
  if (flags === SERVER_FLAGS) return [];
  // One that asks for encryption is never passed over.
  for (const text of files["flannel-backend"] ?? []) readBackend("--flannel-backend", text);
  const told: readonly string[] = joins ? [...CLUSTER_FLAGS, "disable"] : [];
  return Object.keys(files).filter((name) => told.includes(name) || (name in SERVER_FLAGS && !(name in flags)));
}
