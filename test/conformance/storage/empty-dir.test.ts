import { expect } from "vitest";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { filesIn, LIST_FILES, mountsOf, volumesOf } from "./volumes.ts";

const MODES = ["644", "666", "777"];

for (const [ids, runAsUser, medium] of [
  ["cb2aa3 4f6ea9 7d965f dbb425", 0, undefined],
  ["039b84 1eee0f 8b8363 4b55bb", 0, "Memory"],
  ["f418e2 eb87f5 6cb00c", 1001, undefined],
  ["ee2db3 b58abd f9cc2a", 1001, "Memory"],
]) {
  const place = medium ? "in memory" : "on the default medium";
  conforms(
    ids,
    `an emptyDir ${place} is open to all, and keeps the files and modes of user ${runAsUser}`,
    async (t) => {
      const script = `set -e; cd /volumes/scratch; echo $(id -u) $(stat -c %a .) $(ls -A | wc -l) $(stat -f -c %T .)
      for mode in ${MODES.join(" ")}; do printf text-$mode >$mode; chmod $mode $mode; done; ${LIST_FILES}`;
      const { main } = await t.runPod("writer", {
        securityContext: { runAsUser, seLinuxOptions: { level: "s0" } },
        volumes: volumesOf({ scratch: { emptyDir: { medium } } }),
        containers: [container("main", script, { volumeMounts: mountsOf(["scratch"]) })],
      });
      const [folder, ...files] = main.split("\n");
      const [user, mode, entries, fileSystem] = folder.split(" ");
      // A tmpfs is also sticky.
      expect([user, mode, entries]).toEqual([String(runAsUser), medium ? "1777" : "777", "0"]);
      // The default medium is whatever holds the kubelet's folder.
      if (medium) expect(fileSystem).toBe("tmpfs");
      expect(filesIn(files.join("\n"))).toEqual(
        Object.fromEntries(MODES.map((each) => [`scratch/${each}`, `${each} text-${each}`])),
      );
    },
  );
}

conforms("798626", "one container reads what another left in their emptyDir", async (t) => {
  const at = (mountPath) => ({ volumeMounts: [{ name: "shared", mountPath }] });
  await t.createPod("pair", {
    restartPolicy: "Never",
    volumes: volumesOf({ shared: { emptyDir: {} } }),
    containers: [container("reader", "", at("/in")), container("writer", "echo hello >/out/note", at("/out"))],
  });
  const containerStatuses = [{ ready: true }, { state: { terminated: { exitCode: 0 } } }];
  await t.untilPod("pair", { phase: "Running", containerStatuses });
  expect(await t.exec("pair", "cat /in/note", "reader")).toBe("hello\n");
});
