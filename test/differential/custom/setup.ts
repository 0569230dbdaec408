import { expect, vi } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { openExtensionServer } from "../../support/extension-server.ts";
import { definitionOf, objectOf, versionOf } from "../extensions/definitions.ts";
import { type Api, AS_TABLE } from "../support/api.ts";
import { settleStatus } from "../support/extensions.ts";
import type { Server } from "../support/servers.ts";

export const AGGREGATED = { accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList" };
/** Compares a refusal's whole message. */
export const WORDED = { message: /.*/s };

export const until = (check: () => Promise<unknown>) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** A definition with this schema as that of `spec` in its one version. */
export const withSpec = (spec, more = {}) => ({ versions: [versionOf("v1", objectOf({ spec }), more)] });

/** Creates a definition, namespaced unless it says otherwise, and resolves once its kind is served. */
export async function define(api: Api, spec = {}) {
  const { quiet } = api;
  const definition = definitionOf(api, { scope: "Namespaced", ...spec });
  const created = await quiet.post(api.path(CUSTOM_RESOURCE_DEFINITIONS), definition);
  expect(created.status, created.text).toBe(201);
  const definitionPath = api.path(CUSTOM_RESOURCE_DEFINITIONS, definition.metadata.name);
  await settleStatus(quiet, definitionPath);
  // Upstream holds each create for two seconds while a definition is new.
  const aged = [0, 1].map((at) => ({
    op: "add",
    path: `/status/conditions/${at}/lastTransitionTime`,
    value: LONG_AGO,
  }));
  await quiet.patch(`${definitionPath}/status`, "json", aged);
  const { group, names, scope, versions } = definition.spec;
  const at = (rest?: string, version = "v1") =>
    api.path({ group, version, plural: names.plural, namespaced: scope === "Namespaced" }, rest);
  const untilListed = (version: string, check = (_table) => {}) =>
    until(async () => {
      const answer = await quiet.get(at(undefined, version), { headers: AS_TABLE });
      expect(answer.status, answer.text).toBe(200);
      check(answer.json);
    });
  for (const { name, served } of versions) if (served) await untilListed(name);
  let changes = 0;
  return {
    group,
    definitionPath,
    at,
    thing: (name, fields = {}, version = "v1") => ({
      apiVersion: `${group}/${version}`,
      kind: names.kind,
      ...fields,
      metadata: { name, ...fields.metadata },
    }),
    /** Resolves once these versions are served, which a column of their own shows. */
    async redefine({ versions: next, ...rest }) {
      const column = { name: `change-${++changes}`, type: "string", jsonPath: ".a" };
      const marked = next.map((version) => ({ ...version, additionalPrinterColumns: [column] }));
      const changed = await quiet.patch(definitionPath, "merge", { spec: { versions: marked, ...rest } });
      expect(changed.status, changed.text).toBe(200);
      const isShown = (table) => expect(table.columnDefinitions.at(-1).name).toBe(column.name);
      for (const { name, served } of next) if (served) await untilListed(name, isShown);
    },
  };
}

const LONG_AGO = "2001-02-03T04:05:06Z";

/** One group in aggregated discovery, or undefined. */
export async function discovered(api: Api, group: string) {
  const { items } = (await api.quiet.get("/apis", { headers: AGGREGATED })).json;
  const found = items.find(({ metadata }) => metadata.name === group);
  // Upstream's order of custom resources is that of a map.
  for (const { resources } of found?.versions ?? []) resources?.sort((a, b) => a.resource.localeCompare(b.resource));
  return found;
}

const extensionServers = new Map<Server, ReturnType<typeof openExtensionServer>>();

/** The one beside this API server, started on first use. */
export function extensionServerOf({ server }: Api) {
  if (!extensionServers.has(server)) extensionServers.set(server, openExtensionServer(server.cluster?.host));
  return extensionServers.get(server);
}

export async function closeExtensionServers(): Promise<void> {
  for (const opened of extensionServers.values()) await (await opened)[Symbol.asyncDispose]();
}
