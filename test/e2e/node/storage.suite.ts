import { expect, test } from "vitest";
import { container, eventually } from "../../support/pods.ts";
import { asDevice, bindClaim, claimed, claimSpec, onNode, send } from "./claims.ts";
import { lines, mounted } from "./parts.ts";

export function storageSuite(pods, setup) {
  const local = async (name, rest = {}) => {
    const path = `/var/lib/tests/${name}`;
    await pods.onHost('mkdir -p "$1/old" && echo kept >"$1/old/file" && chmod 600 "$1/old/file"', path);
    await bindClaim(pods, name, { local: { path }, ...rest });
    return path;
  };

  test("has a local volume for its fsGroup, and leaves the data behind", async () => {
    const path = await local("grouped", { mountOptions: ["noexec"] });
    await pods.onHost('touch /var/lib/tests/outside; ln -s /var/lib/tests/outside "$1/link"', path);
    const script = "stat -c '%g %a' /grouped /grouped/old/file; cat /part/file; touch /part/new";
    const volumeMounts = [...mounted("grouped").volumeMounts, { name: "grouped", mountPath: "/part", subPath: "old" }];
    const spec = (fsGroupChangePolicy) => ({
      securityContext: { runAsUser: 1000, fsGroup: 2000, fsGroupChangePolicy },
      volumes: [claimed("grouped")],
      containers: [container("main", `${script}; grep -c ' /grouped .*noexec' /proc/mounts`, { volumeMounts })],
    });
    expect(lines((await pods.run("grouped", spec("Always"))).main)).toEqual(["2000 2775", "2000 660", "kept", "1"]);
    const { metadata } = await pods.get("grouped");
    await pods.remove("grouped");
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).toBe(""));
    expect(await pods.onHost('ls "$1/old"; stat -c "%g %a" /var/lib/tests/outside', path)).toBe("file\nnew\n0 644\n");

    await pods.onHost('chmod 644 "$1/old/file"', path);
    expect(lines((await pods.run("regrouped", spec("OnRootMismatch"))).main)[1]).toBe("2000 644");
  });

  test("has a hostPath volume by a claim, read-only if it says so, and an ephemeral claim that it owns", async () => {
    await bindClaim(pods, "shelf", { hostPath: { path: "/var/lib/tests/shelf", type: "DirectoryOrCreate" } });
    const ephemeral = { volumeClaimTemplate: { spec: claimSpec("scratch-own") } };
    await pods.create("scratch", {
      restartPolicy: "Never",
      volumes: [claimed("shelf", { readOnly: true }), { name: "own", ephemeral }],
      containers: [container("main", "touch /shelf/a 2>&1; cat /own/old/file", mounted("shelf", "own"))],
    });
    await eventually(async () => expect(await pods.read("persistentvolumeclaims/scratch-own")).toBeDefined());
    await local("scratch-own");
    await pods.until("scratch", { phase: "Succeeded" });
    expect(lines(await pods.log("scratch", "main"))).toEqual(["touch: /shelf/a: Read-only file system", "kept"]);
  });

  test("has a ReadWriteOncePod volume to itself, and its use is measured", async () => {
    await local("alone", { accessModes: ["ReadWriteOncePod"] });
    const spec = { volumes: [claimed("alone")], containers: [container("main", "", mounted("alone"))] };
    await pods.start("alone", spec);
    await pods.create("rival", spec);
    const proxy = `/api/v1/nodes/${pods.cluster.host.name}/proxy`;
    await eventually(async () => {
      const { volume } = (await send(pods, "GET", `${proxy}/stats/summary`)).pods.find(
        (it) => it.podRef.name === "alone",
      );
      const { pvcRef, capacityBytes, availableBytes } = volume.find(({ name }) => name === "alone");
      expect([pvcRef, capacityBytes > availableBytes]).toEqual([{ name: "alone", namespace: "default" }, true]);
      expect((await pods.api.request("GET", `${proxy}/metrics`)).body).toMatch(
        /^kubelet_volume_stats_capacity_bytes\{namespace="default",persistentvolumeclaim="alone"\} [1-9]/m,
      );
    });
    if (setup.hasProaKubelet) await pods.untilEvent("rival", /FailedMount: .*ReadWriteOncePod.*in use by another pod/);
    expect((await pods.get("rival")).status.phase).toBe("Pending");
    await pods.remove("alone");
    await pods.until("rival", { Ready: "True" });
    await pods.remove("rival");
  });

  // A stand-in for the helper, since the tests' kernels have no NFS: it notes its arguments, and binds or hangs.
  test.runIf(setup.hasProaKubelet)(
    "has an NFS export with its options, and a dead server holds up no other",
    async () => {
      const helper = `#!/bin/sh
echo "$1 $4" >>/var/lib/tests/nfs-calls
case "$1" in 127.0.0.2:*) exec sleep 3601 ;; esac
exec mount --bind /var/lib/tests/export "$2"`;
      await pods.onHost("mkdir -p /var/lib/tests/export/part; echo shared >/var/lib/tests/export/part/file");
      await pods.cluster.host.writeFile("/usr/local/sbin/mount.nfs", helper, 0o755);
      const dead = [{ name: "dead", nfs: { server: "127.0.0.2", path: "/", readOnly: true } }];
      await pods.create("stalled", { volumes: dead, containers: [container("main", "", mounted("dead"))] });
      await bindClaim(pods, "export", { nfs: { server: "::1", path: "/a b" }, mountOptions: ["bg,vers=4.2", "soft"] });
      const volumeMounts = [{ name: "export", mountPath: "/part", subPath: "part" }];
      const spec = {
        volumes: [claimed("export")],
        containers: [container("main", "cat /part/file", { volumeMounts })],
      };
      expect(await pods.run("exported", spec)).toEqual({ main: "shared\n" });
      await Promise.all([pods.remove("exported"), pods.remove("stalled")]);
      expect(lines(await pods.onHost("sort -u /var/lib/tests/nfs-calls; ls /var/lib/tests/export/part"))).toEqual([
        "127.0.0.2:/ retry=0,ro",
        "[::1]:/a b retry=0,vers=4.2,soft",
        "file",
      ]);
      expect(await pods.onHost("pgrep -fx 'sleep 3601'; true")).toBe("");
    },
  );

  test.runIf(setup.hasProaKubelet).for([
    ["absent", { local: { path: "/var/lib/tests/absent" } }, /the path \/var\/lib\/tests\/absent does not exist/],
    ["afar", { local: { path: "/var/lib" }, nodeAffinity: onNode("other") }, /does not match the nodeAffinity/],
    ["raw", { local: { path: "/dev/null" }, volumeMode: "Block" }, /name it in volumeDevices, not in volumeMounts/],
    ["unformed", { local: { path: "/var/lib" }, volumeMode: "Block" }, /\/var\/lib is not a block device/, asDevice],
    ["fibre", { fc: { wwids: ["1"] } }, /proa does not support the source of the PersistentVolume fibre/],
  ])("is told why it cannot have the volume %s", async ([name, spec, message, use = mounted]) => {
    await bindClaim(pods, name, spec);
    await pods.create(name, { volumes: [claimed(name)], containers: [container("main", "", use(name))] });
    await pods.untilEvent(name, message);
    await pods.remove(name);
  });
}
