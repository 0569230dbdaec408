import { checkDocument, DocumentFault, readDocument, required, type Shaped } from "../config/document.ts";

export const CIPHERS = ["aescbc", "aesgcm"] as const;
export type Cipher = (typeof CIPHERS)[number];

export interface EncryptionKey {
  type: Cipher;
  name: string;
  secret: Buffer;
}

export type Provider = EncryptionKey | { type: "identity" };

/** The first provider writes, and all of them read. */
export interface EncryptionRule {
  /** Such as `secrets`, `widgets.example.com`, `*.apps`, `*.` for the core group, and `*.*`. */
  resources: string[];
  providers: Provider[];
}

const KEYS = { keys: [{ name: "string", secret: "string" }] } as const;
const PROVIDER = { aescbc: KEYS, aesgcm: KEYS, identity: {} } as const;
const DOCUMENT = {
  kind: "EncryptionConfiguration",
  apiVersions: ["apiserver.config.k8s.io/v1"],
  shape: { resources: [{ resources: ["string"], providers: [PROVIDER] }] },
} as const;
const KEY_BYTES = [16, 24, 32];

export function readEncryptionConfiguration(path: string, flag: string): Promise<EncryptionRule[]> {
  return readDocument({ path, flag }, DOCUMENT, rulesIn);
}

/** Reads what `renderEncryptionConfiguration` wrote. */
export function parseEncryptionConfiguration(json: string): EncryptionRule[] {
  return rulesIn(checkDocument(JSON.parse(json), DOCUMENT));
}

export function renderEncryptionConfiguration(rules: readonly EncryptionRule[]): string {
  const render = (provider: Provider): object =>
    provider.type === "identity"
      ? { identity: {} }
      : { [provider.type]: { keys: [{ name: provider.name, secret: provider.secret.toString("base64") }] } };
  const resources = rules.map((rule) => ({ resources: rule.resources, providers: rule.providers.map(render) }));
  return `${JSON.stringify({ kind: DOCUMENT.kind, apiVersion: DOCUMENT.apiVersions[0], resources }, null, 2)}\n`;
}

function rulesIn({ resources }: Shaped<typeof DOCUMENT.shape>): EncryptionRule[] {
  return required("resources", resources).map((rule, index) => {
    const at = `resources[${index}]`;
    return {
      resources: required(`${at}.resources`, rule.resources).map((name) => checkResource(`${at}.resources`, name)),
      providers: required(`${at}.providers`, rule.providers).flatMap((provider, place) =>
        providersIn(`${at}.providers[${place}]`, provider),
      ),
    };
  });
}

// A name that matches nothing would leave data in the clear without a word.
function checkResource(place: string, name: string): string {
  if (/^(?:\*\.\*|\*\.[a-z\d.-]*|[a-z\d-]+(?:\.[a-z\d.-]*)?)$/.test(name)) return name;
  throw new DocumentFault(place, `cannot hold ${JSON.stringify(name)}: write secrets, deployments.apps, *.apps or *.*`);
}

function providersIn(place: string, provider: Shaped<typeof PROVIDER>): Provider[] {
  if (Object.values(provider).filter(Boolean).length !== 1) {
    throw new DocumentFault(place, 'must be one of "aescbc", "aesgcm" and "identity: {}"');
  }
  const type = CIPHERS.find((cipher) => provider[cipher] !== undefined);
  if (type === undefined) return [{ type: "identity" }];
  return required(`${place}.${type}.keys`, provider[type]?.keys).map((key, index) => {
    const at = `${place}.${type}.keys[${index}]`;
    const text = required(`${at}.secret`, key.secret).trim();
    const secret = Buffer.from(text, "base64");
    if (!/^[\w+/]+=*$/.test(text) || !KEY_BYTES.includes(secret.length)) {
      throw new DocumentFault(`${at}.secret`, "must be 16, 24 or 32 bytes in base64");
    }
    return { type, name: required(`${at}.name`, key.name), secret };
  });
}
