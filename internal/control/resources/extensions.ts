import type { Strategy } from "../apiserver/registry/strategy.ts";
import { definitionStrategy } from "./apiextensions/definition.ts";
import { apiServiceStrategy } from "./apiregistration/api-service.ts";

export const extensionStrategies: Strategy[] = [definitionStrategy, apiServiceStrategy];
