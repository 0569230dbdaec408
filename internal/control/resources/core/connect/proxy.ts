import type { Node, Pod, Service } from "../../../../api/generated/core-v1.ts";
import type { ConnectSubresource } from "../../../apiserver/registry/strategy.ts";
import { splitProxyName } from "./proxy-name.ts";

const load = () => import("./proxy-targets.ts");

export const podProxy: ConnectSubresource<Pod> = {
  type: "connect",
  objectName: (nameInUrl) => splitProxyName("pod", nameInUrl).name,
  connect: async (...call) => (await load()).proxyToPod(...call),
};

export const serviceProxy: ConnectSubresource<Service> = {
  type: "connect",
  objectName: (nameInUrl) => splitProxyName("service", nameInUrl).name,
  connect: async (...call) => (await load()).proxyToService(...call),
};

export const nodeProxy: ConnectSubresource<Node> = {
  type: "connect",
  objectName: (nameInUrl) => splitProxyName("node", nameInUrl).name,
  connect: async (...call) => (await load()).proxyToNode(...call),
};
