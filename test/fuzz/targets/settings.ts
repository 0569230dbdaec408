import { readRegistries } from "../../../internal/agent/runtime/registries/registries-file.ts";
import { DecodeError } from "../../../internal/api/codec/decode-error.ts";
import { readWebhookKubeconfig } from "../../../internal/client/http/kubeconfig.ts";
import { readApiServerArguments } from "../../../internal/config/apiserver-arguments.ts";
import { readControllerArguments } from "../../../internal/config/controller-arguments.ts";
import { DocumentFault, parseWithoutRepeats } from "../../../internal/config/document.ts";
import { readKubeletArguments } from "../../../internal/config/kubelet-arguments.ts";
import * as values from "../../../internal/config/values.ts";
import { readAdmissionFile } from "../../../internal/control/apiserver/admission/configuration.ts";
import { readAuditPolicy } from "../../../internal/control/apiserver/audit/policy.ts";
import { readAuthenticationConfiguration } from "../../../internal/control/apiserver/authn/oidc/settings.ts";
import { parseTokenFile } from "../../../internal/control/apiserver/authn/token-file.ts";
import { parseAbacPolicies } from "../../../internal/control/apiserver/authz/abac.ts";
import { readAuthorizationConfiguration } from "../../../internal/control/apiserver/authz/configuration.ts";
import { parseSchedulerFile } from "../../../internal/control/scheduler-file/read.ts";
import {
  parseEncryptionConfiguration,
  readEncryptionConfiguration,
} from "../../../internal/encryption/configuration.ts";
import { OperatorError } from "../../../internal/errors/operator-error.ts";
import * as documents from "../documents.ts";
import { TEXT } from "../engine/text.ts";
import { JSON_TEXT, YAML_TEXT } from "../engine/tree.ts";
import { saved } from "../scratch.ts";

const flag = "--flag";
const file = (name, seed, read) => ({
  name,
  mutator: YAML_TEXT,
  seeds: [seed],
  run: (text) => read({ path: saved(text), flag }),
  share: 0.5,
});
const componentArguments = (name, read, seeds) => ({ name, seeds, run: (text) => read([text]) });

const FLAG_VALUES = [
  [values.readDelay, "1m30s"],
  [values.readPortRange, "30000-32767"],
  [values.readCidr, "10.42.0.0/16"],
  [values.readDnsName, "cluster.local"],
  [values.readFileMode, "0644"],
  [values.readLabel, "example.com/a=b"],
  [values.readTaint, "example.com/a=b:NoSchedule"],
];

export const targets = [
  {
    name: "the token file",
    seeds: ['# note\nsecret,ann,1,"staff,""ops"""\nother, bob ,2\n'],
    run: (text) => parseTokenFile(text, "tokens"),
    covers: [parseTokenFile],
  },
  {
    name: "the ABAC file",
    mutator: JSON_TEXT,
    seeds: [documents.ABAC],
    run: (text) => parseAbacPolicies(text, "policies"),
    covers: [parseAbacPolicies, parseWithoutRepeats],
  },
  file("the audit policy", documents.AUDIT, readAuditPolicy),
  file("AuthenticationConfiguration", documents.AUTHENTICATION, (it) => readAuthenticationConfiguration(it, [])),
  file("AuthorizationConfiguration", documents.AUTHORIZATION, readAuthorizationConfiguration),
  file("AdmissionConfiguration", documents.ADMISSION, readAdmissionFile),
  file("EncryptionConfiguration", documents.ENCRYPTION, ({ path }) => readEncryptionConfiguration(path, flag)),
  file("a webhook's kubeconfig", documents.KUBECONFIG, ({ path }) => readWebhookKubeconfig(path)),
  file("registries.yaml", documents.REGISTRIES, ({ path }) => readRegistries(path)),
  {
    name: "proa's own encryption keys",
    mutator: JSON_TEXT,
    seeds: [documents.ENCRYPTION],
    run: parseEncryptionConfiguration,
    refusals: [DocumentFault, SyntaxError],
  },
  {
    name: "KubeSchedulerConfiguration",
    mutator: YAML_TEXT,
    seeds: [documents.SCHEDULER],
    run: parseSchedulerFile,
    refusals: [DecodeError, /^it (?:has|must hold)/],
  },
  componentArguments("the kubelet's arguments", readKubeletArguments, [
    "eviction-hard=memory.available<100Mi,nodefs.available<10%",
    "kube-reserved=cpu=100m,memory=1Gi",
    "max-pods=200",
  ]),
  componentArguments("the API server's arguments", readApiServerArguments, [
    "enable-admission-plugins=NodeRestriction,AlwaysPullImages",
    "service-account-issuer=https://example.com/a",
    "authorization-mode=Node,RBAC",
  ]),
  componentArguments("the controllers' arguments", readControllerArguments, ["node-monitor-grace-period=40s"]),
  ...FLAG_VALUES.map(([read, seed]) => ({
    name: `a flag's ${read.name}`,
    seeds: [seed],
    run: (text) => read(flag, text),
    share: 0.5,
  })),
].map((target) => ({ mutator: TEXT, refusals: [OperatorError], ...target }));
