import { Hono } from "hono";
import { hostAndPort } from "../../../net/ip.ts";
import { catalogOf } from "../catalog.ts";
import { encodeObject } from "../http/encode.ts";
import { headerOf } from "../http/exchange.ts";
import { negotiate, notAcceptableError, wantsPretty } from "../http/negotiate.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import { type Pipeline, unknownPathError } from "../registry/dispatch.ts";
import { answer, type RouteContext, type Routing, taggedAnswer } from "./context.ts";
import { aggregatedGroups, apiGroups, apiResourceList } from "./discovery.ts";

const AGGREGATED = ["APIGroupDiscoveryList.v2.apidiscovery.k8s.io"];

export function discoveryRoutes(pipeline: Pipeline): Hono<Routing> {
  const { cluster } = pipeline;
  const core = () => catalogOf(pipeline).filter(({ group }) => group === "");
  const named = () => catalogOf(pipeline).filter(({ group }) => group !== "");
  return new Hono<Routing>()
    .all("/api", (context) => {
      const { address, port } = cluster.settings.advertise;
      const serverAddressByClientCIDRs = [{ clientCIDR: "0.0.0.0/0", serverAddress: hostAndPort(address, port) }];
      const versions = { kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs };
      return show(context, versions, () => aggregatedGroups(core(), cluster));
    })
    .all("/apis", (context) => {
      const list = { kind: "APIGroupList", apiVersion: "v1", groups: apiGroups(named()) };
      return show(context, list, () => aggregatedGroups(named(), cluster));
    })
    .get("/api/:version", (context) => {
      const list = apiResourceList(core(), "", context.req.param("version"));
      return show(context, list && { ...list, apiVersion: undefined });
    })
    .get("/apis/:group", (context) => {
      const group = apiGroups(named()).find(({ name }) => name === context.req.param("group"));
      return show(context, group && { kind: "APIGroup", apiVersion: "v1", ...group });
    })
    .get("/apis/:group/:version", (context) => {
      return show(context, apiResourceList(named(), context.req.param("group"), context.req.param("version")));
    });
}

async function show(
  context: RouteContext,
  document: object | undefined,
  aggregated?: () => object[],
): Promise<Response> {
  if (document === undefined) throw unknownPathError();
  const { exchange, query } = context.env;
  const chosen = negotiate(headerOf(exchange, "accept"), aggregated === undefined ? [] : AGGREGATED);
  if (chosen === undefined) throw notAcceptableError();
  const format = { ...chosen, pretty: wantsPretty(query, headerOf(exchange, "user-agent")) };
  const mediaType = MEDIA_TYPES[format.syntax];
  if (format.as === undefined) return answer(await encodeObject(document, format), mediaType);
  const list = await encodeObject({ ...format.as, metadata: {}, items: aggregated?.() }, format);
  return taggedAnswer(context, list, `${mediaType};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`, {
    "cache-control": "public",
  });
}
