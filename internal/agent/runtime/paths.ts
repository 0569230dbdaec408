import { join, resolve } from "node:path";

// What is under /run is gone after a reboot, as the containers and their addresses are.
export const CONTAINERD_STATE = "/run/proa/containerd";
export const CONTAINERD_SOCKET = `${CONTAINERD_STATE}/containerd.sock`;
export const CONTAINERD_CONFIG = `${CONTAINERD_STATE}/config.toml`;
export const REGISTRY_HOSTS = `${CONTAINERD_STATE}/certs.d`;
export const DEFAULT_REGISTRIES_FILE = "/etc/proa/registries.yaml";
export const CNI_LINKS = "/run/proa/cni/bin";
export const CNI_ADDRESSES = "/run/proa/cni/networks";
export const CNI_CONFIG_DIRECTORY = "/etc/cni/net.d";
/** Where network add-ons install their plugins. */
export const CNI_ADD_ON_DIRECTORY = "/opt/cni/bin";
/** The first that has a plugin wins. */
export const CNI_PLUGIN_DIRECTORIES = [CNI_ADD_ON_DIRECTORY, "/usr/lib/cni", "/usr/libexec/cni"];

export function containerdRoot(dataDirectory: string): string {
  return resolve(dataDirectory, "agent/containerd");
}

export function containerdLogPath(dataDirectory: string): string {
  return join(containerdRoot(dataDirectory), "containerd.log");
}

export function imagesDirectory(dataDirectory: string): string {
  return resolve(dataDirectory, "agent/images");
}

export function containerdSettingsDirectory(dataDirectory: string): string {
  return resolve(dataDirectory, "agent/etc/containerd");
}
