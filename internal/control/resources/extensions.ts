import type { Strategy } from "../apiserver/registry/strategy.ts";

export const extensionStrategies: Strategy[] = [];
