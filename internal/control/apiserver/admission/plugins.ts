import { OperatorError } from "../../../errors/operator-error.ts";
import type { Cluster } from "../cluster.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import { nodeRestriction } from "./node-restriction/plugin.ts";
import { defaultTolerationSeconds, taintNodesByCondition } from "./node-taints.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { serviceAccount } from "./service-account.ts";

export interface AdmissionLists {
  enable?: readonly string[];
  disable?: readonly string[];
}

/** In upstream's order, which decides what a later plugin sees and which refusal a client gets. */
const PLUGINS: AdmissionPlugin[] = [
  namespaceLifecycle,
  serviceAccount,
  nodeRestriction,
  taintNodesByCondition,
  defaultTolerationSeconds,
];

const OFF_BY_DEFAULT: AdmissionPlugin[] = [];

/** The plugins that are on by default, with those of `enable` and without those of `disable`. */
export function createAdmissionPlugins(_cluster: Cluster, lists: AdmissionLists): AdmissionPlugin[] {
  const { enable = [], disable = [] } = lists;
  const names = PLUGINS.map(({ name }) => name);
  for (const name of [...enable, ...disable]) {
    if (!names.includes(name)) {
      throw new OperatorError(`the admission plugin ${JSON.stringify(name)} is not supported`, {
        fix: `take it out of the list; proa has ${names.toSorted().join(", ")}`,
      });
    }
    if (enable.includes(name) && disable.includes(name)) {
      throw new OperatorError(`the admission plugin ${name} is both enabled and disabled`, {
        fix: "take it out of enable-admission-plugins or out of disable-admission-plugins",
      });
    }
  }
  return PLUGINS.filter((it) => (OFF_BY_DEFAULT.includes(it) ? enable.includes(it.name) : !disable.includes(it.name)));
}
