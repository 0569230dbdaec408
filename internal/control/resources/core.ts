import type { Strategy } from "../apiserver/registry/strategy.ts";
import { configMapStrategy } from "./core/config-map.ts";
import { namespaceStrategy } from "./core/namespace.ts";
import { secretStrategy } from "./core/secret.ts";
import { serviceAccountStrategy } from "./core/service-account.ts";

export const coreStrategies: Strategy[] = [
  configMapStrategy,
  namespaceStrategy,
  secretStrategy,
  serviceAccountStrategy,
];
