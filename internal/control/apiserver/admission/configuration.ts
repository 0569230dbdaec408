import { dirname, resolve } from "node:path";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { checkDocument, DocumentFault, oneOf, readDocument, required, type Shaped } from "../../../config/document.ts";
import { POD_SECURITY_PREFIX, type PodSecuritySettings, PRIVILEGED_SETTINGS, policyOf } from "./pod-security/policy.ts";

const ADMISSION = {
  kind: "AdmissionConfiguration",
  apiVersions: ["apiserver.config.k8s.io/v1", "apiserver.k8s.io/v1alpha1"],
  shape: { plugins: [{ name: "string", path: "string", configuration: "any" }] },
} as const;

const POD_SECURITY = {
  kind: "PodSecurityConfiguration",
  apiVersions: ["v1", "v1beta1"].map((version) => `pod-security.admission.config.k8s.io/${version}`),
  shape: {
    defaults: {
      enforce: "string",
      "enforce-version": "string",
      audit: "string",
      "audit-version": "string",
      warn: "string",
      "warn-version": "string",
    },
    exemptions: { usernames: ["string"], namespaces: ["string"], runtimeClasses: ["string"] },
  },
} as const;

/** PodSecurity is the one plugin that has settings. */
export function readAdmissionFile(file: NamedFile): Promise<PodSecuritySettings> {
  return readDocument(file, ADMISSION, async ({ plugins = [] }) => {
    for (const [index, { name }] of plugins.entries()) oneOf(`plugins[${index}].name`, name, ["PodSecurity"]);
    const [plugin] = plugins;
    if (plugin === undefined) return PRIVILEGED_SETTINGS;
    if (plugin.configuration !== undefined) return settingsOf(checkDocument(plugin.configuration, POD_SECURITY));
    const path = resolve(dirname(file.path), required("plugins[0].configuration", plugin.path));
    return await readDocument({ ...file, path }, POD_SECURITY, settingsOf);
  });
}

function settingsOf({ defaults = {}, exemptions = {} }: Shaped<typeof POD_SECURITY.shape>): PodSecuritySettings {
  const labels = Object.entries({ warn: "privileged", ...defaults }).filter(([, value]) => value);
  const policy = policyOf(Object.fromEntries(labels.map(([name, value]) => [POD_SECURITY_PREFIX + name, value])));
  const [error] = policy.errors;
  if (error !== undefined) throw new DocumentFault(`defaults.${error.field.replace(/^.*\/|\]$/g, "")}`, error.detail);
  const { usernames = [], namespaces = [], runtimeClasses = [] } = exemptions;
  return { defaults: policy, exemptions: { usernames, namespaces, runtimeClasses } };
}
