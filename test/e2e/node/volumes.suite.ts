import { expect, test } from "vitest";
import { container, eventually } from "../../support/pods.ts";
import { lines, mounted, onHost, readNode, waiting } from "./parts.ts";

export function volumesSuite(pods, setup) {
  test("waits for its ConfigMap, and follows changes to it", async () => {
    const volumes = [
      { name: "config", configMap: { name: "late" } },
      { name: "about", downwardAPI: { items: [{ path: "labels", fieldRef: { fieldPath: "metadata.labels" } }] } },
    ];
    const volumeMounts = [
      ...mounted("config", "about").volumeMounts,
      { name: "config", mountPath: "/fixed", subPath: "a" },
    ];
    await pods.create("late", { volumes, containers: [container("main", "", { volumeMounts })] });
    await pods.untilEvent("late", /FailedMount: .*configmap "late" not found/);
    await pods.read("configmaps", "POST", { metadata: { name: "late" }, data: { a: "1", b: "2" } });
    await pods.until("late", { Ready: "True" });
    await pods.read("configmaps/late", "PUT", { metadata: { name: "late" }, data: { a: "3", c: "4" } });
    await pods.cluster.kubectl(["label", "pod", "late", "tier=web"]);
    await eventually(async () =>
      expect(await pods.exec("late", "ls /config; cat /config/a /fixed /about/labels")).toBe('a\nc\n31tier="web"'),
    );
    await pods.remove("late");
  });

  test("has Secrets in memory, with the keys, modes and token that it asks for", async () => {
    await pods.read("secrets", "POST", { metadata: { name: "keys" }, stringData: { a: "1", b: "2" } });
    await pods.read("configmaps", "POST", { metadata: { name: "keys" }, binaryData: { c: "Mw==" } });
    await pods.read("serviceaccounts", "POST", { metadata: { name: "reader" } });
    const sources = [
      { secret: { name: "keys", items: [{ key: "b", path: "deep/b", mode: 0o400 }] } },
      { configMap: { name: "keys" } },
      { configMap: { name: "absent", optional: true } },
      {
        downwardAPI: {
          items: [
            { path: "limit", resourceFieldRef: { containerName: "main", resource: "limits.memory", divisor: "1Mi" } },
          ],
        },
      },
      { serviceAccountToken: { path: "token", audience: "vault", expirationSeconds: 600 } },
    ];
    const script =
      "stat -f -c %T /keys /all; stat -L -c %a /keys/a /all/deep/b /all/c; cat /all/deep/b /all/c /all/limit; echo; cat /all/token";
    const { main } = await pods.run("keys", {
      serviceAccountName: "reader",
      volumes: [
        { name: "keys", secret: { secretName: "keys", defaultMode: 0o440 } },
        { name: "all", projected: { sources } },
      ],
      containers: [container("main", script, { ...mounted("keys", "all"), resources: { limits: { memory: "64Mi" } } })],
    });
    expect(lines(main).slice(0, -1)).toEqual(["tmpfs", "tmpfs", "440", "400", "644", "2364"]);
    const { aud, sub, exp, iat } = JSON.parse(Buffer.from(lines(main).at(-1).split(".")[1], "base64url").toString());
    expect([aud, sub, exp - iat]).toEqual([["vault"], "system:serviceaccount:default:reader", 600]);
  });

  test("gets the hostPath of the type that it names, and its own part of it", async () => {
    await pods.onHost("mkdir -p /var/lib/tests/typed");
    const of = (name, path, type) => ({ name, hostPath: { path, type } });
    const volumes = [
      of("made", "/var/lib/tests/typed/file", "FileOrCreate"),
      of("device", "/dev/null", "CharDevice"),
      of("typed", "/var/lib/tests/typed", "Directory"),
    ];
    const main = container("main", "stat -c %F /made /device; touch /part/a; touch /made 2>&1; true", {
      env: [{ name: "NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } }],
      volumeMounts: [
        { name: "made", mountPath: "/made", readOnly: true },
        { name: "device", mountPath: "/device" },
        { name: "typed", mountPath: "/part", subPathExpr: "pods/$(NAME)" },
      ],
    });
    const printed = lines((await pods.run("typed", { volumes, containers: [main] })).main);
    expect(printed).toEqual(["regular empty file", "character special file", "touch: /made: Read-only file system"]);
    await pods.remove("typed");
    expect(await pods.onHost("ls /var/lib/tests/typed/pods/typed")).toBe("a\n");

    await pods.create("mistyped", {
      volumes: [of("a", "/etc", "Socket")],
      containers: [container("main", "", mounted("a"))],
    });
    await pods.untilEvent("mistyped", /FailedMount: .*hostPath type check failed: \/etc is not a socket file/);
    await pods.remove("mistyped");
  });

  test("passes mounts on as its mountPropagation says, and its removal deletes nothing through them", async () => {
    const seeing = (name, mountPropagation, rest) =>
      container(name, "", { volumeMounts: [{ name: "both", mountPath: "/both", mountPropagation }], ...rest });
    const maker = seeing("maker", "Bidirectional", { securityContext: { privileged: true } });
    maker.volumeMounts.push(...mounted("valued").volumeMounts);
    const { metadata } = await pods.start("mounts", {
      volumes: [{ name: "both", emptyDir: {} }, onHost("valued")],
      containers: [maker, seeing("follower", "HostToContainer"), seeing("apart", "None")],
    });
    const inside = (name, script) => pods.cluster.kubectl(["exec", "mounts", "-c", name, "--", "sh", "-c", script]);
    await inside("maker", "touch /valued/data; mkdir /both/m; mount --bind /valued /both/m");
    expect([await inside("follower", "ls /both/m"), await inside("apart", "ls /both/m")]).toEqual(["data\n", ""]);
    // Upstream's kubelet deletes through a mount that is left in an emptyDir.
    if (!setup.hasProaKubelet) await inside("maker", "umount /both/m");
    await pods.remove("mounts");
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).toBe(""));
    expect(await pods.onHost("ls /var/lib/tests/valued")).toBe("data\n");
  });

  test("has the mounts below a read-only one read-only too, where the runtime can", async () => {
    await pods.onHost("mkdir -p /var/lib/tests/nested/inner; mount -t tmpfs tmpfs /var/lib/tests/nested/inner");
    const reading = (recursiveReadOnly) =>
      container(recursiveReadOnly.toLowerCase(), "touch /nested/inner/a 2>/dev/null; echo $?", {
        volumeMounts: [{ name: "nested", mountPath: "/nested", readOnly: true, recursiveReadOnly }],
      });
    const { runtimeHandlers = [] } = (await readNode(pods)).status;
    const can = runtimeHandlers.find(({ name }) => !name)?.features?.recursiveReadOnlyMounts;
    const containers = [reading("Enabled"), reading("IfPossible")];
    await pods.create("nested", { restartPolicy: "Never", volumes: [onHost("nested")], containers });
    const ended = { state: { terminated: { exitCode: 0 } } };
    await pods.until("nested", { containerStatuses: [can ? ended : waiting("CreateContainerConfigError"), ended] });
    expect(await pods.log("nested", "ifpossible")).toBe(can ? "1\n" : "0\n");
    await pods.remove("nested");
  });
}
