import { SERVICE_ACCOUNTS, type ServiceAccount } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { serviceAccountToken } from "../authentication/token-request.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";

const MOUNTABLE_ANNOTATION = "kubernetes.io/enforce-mountable-secrets";

export const serviceAccountStrategy: Strategy<ServiceAccount> = {
  resource: SERVICE_ACCOUNTS,
  prepareForCreate: keepSecretNamesOnly,
  prepareForUpdate: keepSecretNamesOnly,
  warnings(account, old) {
    if (!limitsMounts(account) || limitsMounts(old)) return [];
    return [
      `metadata.annotations[${MOUNTABLE_ANNOTATION}]: deprecated in v1.32+; keep secrets apart with namespaces instead`,
    ];
  },
  columns: [
    nameColumn,
    { name: "Secrets", description: "How many secrets it lists.", cell: ({ secrets = [] }) => secrets.length },
    ageColumn,
  ],
  deletion: { returnsObject: true },
  subresources: { token: serviceAccountToken },
};

function keepSecretNamesOnly(account: ServiceAccount): void {
  if (account.secrets) account.secrets = account.secrets.map(({ name }) => (name ? { name } : {}));
}

function limitsMounts(account: ServiceAccount | undefined): boolean {
  return own(account?.metadata.annotations, MOUNTABLE_ANNOTATION) !== undefined;
}
