import { hostAndPort } from "../../../net/ip.ts";
import { catalogOf } from "../catalog.ts";
import { encodeObject } from "../http/encode.ts";
import { headerOf } from "../http/exchange.ts";
import { negotiate, notAcceptableError, wantsPretty } from "../http/negotiate.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import { type Pipeline, unknownPathError } from "../registry/dispatch.ts";
import { type Answer, answer, type Route, type RouteContext, taggedAnswer } from "./context.ts";
import { aggregatedGroups, apiGroups, apiResourceList } from "./discovery.ts";

const AGGREGATED = ["APIGroupDiscoveryList.v2.apidiscovery.k8s.io"];

export function discoveryRoutes(pipeline: Pipeline): Route[] {
  const { cluster } = pipeline;
  const core = () => catalogOf(pipeline).filter(({ group }) => group === "");
  const named = () => catalogOf(pipeline).filter(({ group }) => group !== "");
  return [
    {
      path: "/api",
      serve(context) {
        const { address, port } = cluster.settings.advertise;
        const serverAddressByClientCIDRs = [{ clientCIDR: "0.0.0.0/0", serverAddress: hostAndPort(address, port) }];
        const versions = { kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs };
        return show(context, versions, () => aggregatedGroups(core(), cluster));
      },
    },
    {
      path: "/apis",
      serve(context) {
        const list = { kind: "APIGroupList", apiVersion: "v1", groups: apiGroups(named()) };
        return show(context, list, () => aggregatedGroups(named(), cluster));
      },
    },
    {
      path: /^\/api\/([^/]+)$/,
      serve(context, version = "") {
        const list = apiResourceList(core(), "", version);
        return show(context, list && { ...list, apiVersion: undefined });
      },
    },
    {
      path: /^\/apis\/([^/]+)$/,
      serve(context, wanted) {
        const group = apiGroups(named()).find(({ name }) => name === wanted);
        return show(context, group && { kind: "APIGroup", apiVersion: "v1", ...group });
      },
    },
    {
      path: /^\/apis\/([^/]+)\/([^/]+)$/,
      serve: (context, group = "", version = "") => show(context, apiResourceList(named(), group, version)),
    },
  ];
}

async function show(context: RouteContext, document: object | undefined, aggregated?: () => object[]): Promise<Answer> {
  if (document === undefined) throw unknownPathError();
  const { exchange, query } = context;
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
