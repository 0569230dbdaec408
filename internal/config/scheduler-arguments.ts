import { resolve } from "node:path";
import { COMPONENT_ARGUMENT_NAMES, type ComponentArguments, readComponentArguments } from "./component-arguments.ts";
import { readNamedValues } from "./values.ts";

const FLAG = "--kube-scheduler-arg";

/** What `--kube-scheduler-arg` sets. */
export interface SchedulerArguments {
  component: ComponentArguments;
  /** The path of a KubeSchedulerConfiguration. */
  configFile: string | undefined;
}

export function readSchedulerArguments(texts: readonly string[]): SchedulerArguments {
  const valuesOf = readNamedValues(FLAG, texts, ["config", ...COMPONENT_ARGUMENT_NAMES]);
  const path = valuesOf("config").at(-1);
  return { component: readComponentArguments(FLAG, valuesOf), configFile: path && resolve(path) };
}
