import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { GrpcError } from "../../grpc/error.ts";
import type { StatusResponse } from "../../grpc/generated/etcd.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Backend } from "../backend.ts";
import type { ExternalOptions } from "../external.ts";
import { readTlsFiles } from "../remote/tls-files.ts";
import { Endpoint, parseEtcdEndpoints } from "./endpoints.ts";
import { EtcdStore } from "./etcd-store.ts";

const GREETING_TIMEOUT_MS = 5000;
const OLDEST_VERSION = "3.5.13";

interface Greeting {
  member: Endpoint;
  status?: StatusResponse;
  failure?: string;
}

export async function openEtcd(options: ExternalOptions, signal: AbortSignal): Promise<Backend> {
  const { readOnly = false, clock, log } = options;
  const urls = parseEtcdEndpoints(options.endpoint);
  const tls = await readTlsFiles(options);
  if (urls[0]?.protocol === "http:" && (tls.ca ?? tls.cert) !== undefined) {
    throw new OperatorError("etcd's endpoints are plain http, though certificates are given", { fix: "write https" });
  }
  using opening = new DisposableStack();
  const greetings = await Promise.all(urls.map((url) => greet(opening.use(new Endpoint(url, tls)), signal)));
  signal.throwIfAborted();
  const { answered = [], silent = [] } = Object.groupBy(greetings, ({ status }) => (status ? "answered" : "silent"));
  checkMembers(answered, silent, readOnly);
  for (const { member, failure } of silent)
    log.warn("an etcd endpoint does not answer", { endpoint: member.url, failure });

  const store = new EtcdStore({ members: [...answered, ...silent].map(({ member }) => member), readOnly, clock, log });
  opening.defer(() => void store[Symbol.asyncDispose]());
  await abortable(store.currentRevision(), signal).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw new OperatorError(`cannot read from ${messageOf(cause)}`, {
      fix: 'check that most of its members run ("etcdctl endpoint health --cluster"), and that proa may use every key',
    });
  });
  opening.move();
  return store;
}

async function greet(member: Endpoint, signal: AbortSignal): Promise<Greeting> {
  try {
    return { member, status: await member.maintenance.status({}, { signal, timeoutMs: GREETING_TIMEOUT_MS }) };
  } catch (error) {
    const text = error instanceof GrpcError ? error.details : messageOf(error);
    return {
      member,
      failure: text
        .replace(/^No connection established\. Last error: (Error: )?|\.? ?Resolution note:.*$/gs, "")
        .trim(),
    };
  }
}

function checkMembers(answered: Greeting[], silent: Greeting[], readOnly: boolean): void {
  if (answered.length === 0) {
    throw new OperatorError(
      `cannot reach etcd: ${silent.map(({ member, failure }) => `${member.url}: ${failure}`).join("; ")}`,
      {
        fix: "check that it runs there, and for https --datastore-cafile, --datastore-certfile and --datastore-keyfile",
      },
    );
  }
  if (new Set(answered.map(({ status }) => status?.header?.clusterId)).size > 1) {
    throw new OperatorError("the etcd endpoints belong to different clusters", {
      fix: "name the members of one alone",
    });
  }
  const old = answered.find(({ status }) => isBefore(status?.version ?? "", OLDEST_VERSION));
  if (old === undefined || readOnly) return;
  throw new OperatorError(`etcd at ${old.member.url} is version ${old.status?.version}`, {
    fix: `upgrade it to ${OLDEST_VERSION} or later`,
  });
}

function isBefore(version: string, other: string): boolean {
  const rank = (text: string) => text.split(".", 3).reduce((sum, part) => sum * 1000 + Number.parseInt(part, 10), 0);
  return !(rank(version) >= rank(other));
}
