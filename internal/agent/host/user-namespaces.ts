import { join } from "node:path";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { IDMapping } from "../../grpc/generated/cri.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { listNames } from "./directories.ts";
import { isPodUid, PODS_DIRECTORY, podDirectory } from "./paths.ts";

export interface UserMappings {
  uidMappings: IDMapping[];
  gidMappings: IDMapping[];
}

const IDS_PER_POD = 65_536;
// The last block holds the ID -1, which nothing can be mapped to.
const ALL_FREE_IDS = { first: IDS_PER_POD, count: 2 ** 32 - 2 * IDS_PER_POD };

/** Gives each pod with `hostUsers: false` IDs of the host that no other has, for as long as it has a directory. */
export class UserNamespaces {
  readonly #turns = new Turns();

  mappingsOf(uid: string): Promise<UserMappings> {
    return this.#turns.take(async () => (await readMappings(uid)) ?? (await allocate(uid)));
  }
}

async function allocate(uid: string): Promise<UserMappings> {
  const others = await Promise.all((await listNames(PODS_DIRECTORY)).filter(isPodUid).map(readMappings));
  const taken = others.flatMap((mappings) => mappings?.uidMappings ?? []).map(({ hostId }) => hostId);
  const hostId = firstFreeId((await readTextIfPresent("/etc/subuid")) ?? "", taken);
  const mapping = [{ hostId, containerId: 0, length: IDS_PER_POD }];
  const mappings = { uidMappings: mapping, gidMappings: mapping };
  await makeDirectoryDurably(podDirectory(uid), { mode: 0o750 });
  await writeFileDurably(pathOf(uid), JSON.stringify(mappings), { mode: 0o600 });
  return mappings;
}

/** Within the range of the user `kubelet`, if there is one, and otherwise outside those of all other users. */
export function firstFreeId(subuid: string, taken: readonly number[]): number {
  const ranges = [...subuid.matchAll(/^([^:\s#]+):(\d+):(\d+)\s*$/gm)].map(([, user, first, count]) => ({
    user,
    first: Number(first),
    count: Number(count),
  }));
  const { first, count } = ranges.find(({ user }) => user === "kubelet") ?? ALL_FREE_IDS;
  const used = [
    ...ranges.filter(({ user }) => user !== "kubelet"),
    ...taken.map((id) => ({ first: id, count: IDS_PER_POD })),
  ];
  for (let id = first; id + IDS_PER_POD <= first + count; id += IDS_PER_POD) {
    if (used.every((range) => range.first >= id + IDS_PER_POD || range.first + range.count <= id)) return id;
  }
  throw new Error("no user IDs are free for another user namespace: widen the range of kubelet in /etc/subuid");
}

async function readMappings(uid: string): Promise<UserMappings | undefined> {
  const text = await readTextIfPresent(pathOf(uid));
  return text === undefined ? undefined : JSON.parse(text);
}

function pathOf(uid: string): string {
  return join(podDirectory(uid), "userns");
}
