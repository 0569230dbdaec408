import { createHash, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { renderImageArchive } from "../../images/archive.ts";
import { CNI_ADDRESSES } from "../../internal/agent/runtime/paths.ts";
import { fullRun, openVirtualMachine, startProa } from "../support/index.ts";
import { eventually, Pods } from "../support/pods.ts";

const CUTS = Number(process.env.PROA_TEST_CUTS ?? 4);
const PODS_PER_CUT = 3;
const WRITERS = 2;
const CONTAINERD = "/var/lib/proa/agent/containerd";

/** When to cut, as a shell's condition on the host. `$1` is the round's name. */
const MOMENTS = {
  running: 'pgrep -f "^/busybox sh -c .* $1$"',
  addressed: `[ -n "$(find ${CNI_ADDRESSES} -name '10.*' -newer /run/round)" ]`,
  imported: `grep -q "$1" ${CONTAINERD}/imports.json`,
  importing: `[ -n "$(find ${CONTAINERD}/*.content/blobs -type f -newer /run/round)" ]`,
};

/** Its layer is like no other's, and a hollow copy of it shows in the checksum. */
async function newImage(name) {
  const payload = randomBytes(4 << 20);
  const files = [
    { kind: "file", path: "busybox", mode: 0o755, content: await readFile("/bin/busybox") },
    { kind: "file", path: "payload", mode: 0o644, content: payload },
  ];
  const config = { Cmd: ["/busybox", "sh", "-c", "trap exit TERM; /busybox sleep 3600 & wait", name] };
  const image = `proa.test/${name}:1`;
  const archive = renderImageArchive({ names: [image], files, config });
  return { image, archive, checksum: createHash("md5").update(payload).digest("hex") };
}

test.runIf(fullRun)(
  "power cuts amid writes, imports and pods that come and go lose no write, pod or address",
  { timeout: (CUTS + 1) * 600_000 },
  async () => {
    await using vm = await openVirtualMachine({ cpus: 1 });
    const proa = await startProa(vm);
    let pods = await Pods.open(proa);
    const acknowledged = [];
    // Vitest's own hook for a failure would find the machine gone.
    let hasPassed = false;
    await using stack = new AsyncDisposableStack();
    stack.defer(async () => {
      if (!hasPassed) console.error(await pods.onHost("tail -n 60 /run/exchange/logs/proa.log").catch(String));
    });

    const moments = Object.entries(MOMENTS);
    for (let cut = 0; cut < CUTS; cut++) {
      const [when, condition] = moments[cut % moments.length];
      const round = `${when}${cut}`;
      const write = async (_, writer) => {
        for (let count = 0; count < 10_000; count++) {
          const name = `${round}-${writer}-${count}`;
          await pods.read("configmaps", "POST", { metadata: { name }, data: { name } });
          acknowledged.push(name);
        }
      };
      const writtenBefore = acknowledged.length;
      const writing = Promise.allSettled(Array.from({ length: WRITERS }, write));
      const { image, archive, checksum } = await newImage(round);
      await vm.writeFile("/var/lib/next.tar", archive);
      await eventually(() => expect(acknowledged.length).toBeGreaterThan(writtenBefore + 20));
      await vm.run("sh", ["-ec", "sync /var/lib/next.tar; touch /run/round"]);

      const names = Array.from({ length: PODS_PER_CUT }, (_, index) => `${round}-${index}`);
      // A server that is starved of processor time gives up on handshakes.
      await eventually(() => pods.read("pods", "DELETE"));
      const create = (name) =>
        eventually(async () => (await pods.get(name)) ?? pods.create(name, { containers: [{ name: "main", image }] }));
      const drop = 'cd /var/lib/proa/agent/images; mv /var/lib/next.tar "$1.tar"; sync .';
      const script = `${drop}; until ${condition}; do sleep 1; done`;
      const moment = vm.run("sh", ["-ec", script, "sh", round], { timeoutMs: 300_000 });
      await Promise.all([moment, ...names.map(create)]);
      await vm.cut();
      await writing;
      console.log(`${new Date().toISOString()} cut when ${round}, after ${acknowledged.length} writes`);

      await vm.boot();
      await proa.start();
      pods = await Pods.open(proa);
      const kept = (await eventually(() => pods.read("configmaps"))).items.map(({ data }) => data.name);
      expect(acknowledged.filter((name) => !kept.includes(name))).toEqual([]);
      for (const name of names) {
        const md5sum = ["exec", name, "--", "/busybox", "md5sum", "/payload"];
        const sum = await eventually(() => proa.kubectl(md5sum), 3000);
        expect(sum).toBe(`${checksum}  /payload\n`);
      }
      await eventually(async () => {
        const { items } = await pods.read("pods");
        expect(items.map(({ metadata }) => metadata.name)).toEqual(names);
        const reserved = await pods.onHost(`find ${CNI_ADDRESSES} -name '10.*' -printf '%f\\n'`);
        expect(reserved.trim().split("\n").sort()).toEqual(items.map(({ status }) => status.podIP).sort());
        expect(await pods.onHost("pgrep -cx pause")).toBe(`${PODS_PER_CUT}\n`);
      }, 3000);
      console.log(`${new Date().toISOString()} whole after ${round}`);
    }
    hasPassed = true;
  },
);
