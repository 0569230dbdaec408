import { SECRETS, SERVICE_ACCOUNTS, type Secret, type ServiceAccount } from "../../../api/generated/core-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import {
  ACCOUNT_NAME_ANNOTATION,
  ACCOUNT_UID_ANNOTATION,
  LEGACY_ISSUER,
  TOKEN_SECRET_TYPE,
} from "../../../api/legacy-token.ts";
import { type Key, keyText } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { serviceAccountUsername } from "../../../api/user.ts";
import { allSynced, type Informer } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";

/** Fills each Secret of the token type with a token for its account, and deletes it when that account is gone. */
export async function runTokenSecrets(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, settings } = context;
  const queue = new WorkQueue(context);
  const { secrets, accounts } = await watchTokens(context, queue, signal);
  // Deleted Secrets that their accounts may still list.
  const deleted = new Map<string, Secret>();
  secrets.subscribe(({ current, object }) => {
    if (current === undefined) deleted.set(keyText(object.metadata), object);
    else deleted.delete(keyText(object.metadata));
  });
  const liveAccountOf = async (secret: Secret): Promise<ServiceAccount | undefined> => {
    const account = await ignoring("NotFound", client.get(SERVICE_ACCOUNTS, accountKeyOf(secret), { signal }));
    return isTokenOf(account, secret) ? account : undefined;
  };

  const unlist = async (secret: Secret): Promise<void> => {
    const account = await liveAccountOf(secret);
    const kept = account?.secrets?.filter(({ name }) => name !== secret.metadata.name);
    if (kept?.length === account?.secrets?.length) return;
    await client.update(SERVICE_ACCOUNTS, { ...account, secrets: kept }, { signal });
  };

  const fill = async (secret: Secret): Promise<void> => {
    const { namespace, name, uid, annotations } = secret.metadata;
    const data = { ...secret.data, "ca.crt": base64(settings.rootCa) };
    const isFilled = secret.data?.token && secret.data.namespace && deepEqual(data, secret.data);
    if (isFilled && isTokenOf(accounts.get(accountKeyOf(secret)), secret)) return;
    const account = await liveAccountOf(secret);
    if (account === undefined) {
      await ignoring("NotFound", client.delete(SECRETS, secret.metadata, { preconditions: { uid }, signal }));
    } else if (!isFilled) {
      const token = secret.data?.token || base64(await settings.signToken(claimsOf(account, name)));
      const filled = {
        ...secret,
        metadata: {
          ...secret.metadata,
          annotations: { ...annotations, [ACCOUNT_UID_ANNOTATION]: account.metadata.uid },
        },
        data: { ...data, namespace: secret.data?.namespace || base64(namespace), token },
      };
      await client.update(SECRETS, filled, { signal });
    }
  };

  await queue.run(async (key): Promise<undefined> => {
    const [secret, gone] = [secrets.get(key), deleted.get(key)];
    if (secret !== undefined) await fill(secret);
    else if (gone !== undefined) {
      await unlist(gone);
      deleted.delete(key);
    }
  }, signal);
}

/** Queues the key of a token's Secret whenever it or its account changes. */
export async function watchTokens(
  { informers }: ControllerContext,
  queue: WorkQueue,
  signal: AbortSignal,
): Promise<{ secrets: Informer<Secret>; accounts: Informer<ServiceAccount> }> {
  const secrets = informers.of(SECRETS, { fieldSelector: `type=${TOKEN_SECRET_TYPE}` });
  const accounts = informers.of(SERVICE_ACCOUNTS);
  await allSynced([secrets, accounts], signal);
  secrets.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  accounts.subscribe(({ object: { metadata } }) => {
    for (const secret of secrets.list(metadata.namespace)) {
      if (accountKeyOf(secret).name === metadata.name) queue.add(keyText(secret.metadata));
    }
  });
  return { secrets, accounts };
}

export function accountKeyOf({ metadata }: Secret): Key {
  return { namespace: metadata.namespace, name: metadata.annotations?.[ACCOUNT_NAME_ANNOTATION] ?? "" };
}

/** A new account of an old name does not inherit the old one's tokens. */
export function isTokenOf(account: ServiceAccount | undefined, { metadata }: Secret): account is ServiceAccount {
  const uid = metadata.annotations?.[ACCOUNT_UID_ANNOTATION];
  return account !== undefined && (!uid || uid === account.metadata.uid);
}

function claimsOf({ metadata: { namespace, name, uid } }: ServiceAccount, secretName: string): object {
  return {
    iss: LEGACY_ISSUER,
    "kubernetes.io/serviceaccount/namespace": namespace,
    "kubernetes.io/serviceaccount/secret.name": secretName,
    "kubernetes.io/serviceaccount/service-account.name": name,
    "kubernetes.io/serviceaccount/service-account.uid": uid,
    sub: serviceAccountUsername(namespace, name),
  };
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
