import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container, NODE } from "../support/containers.ts";
import { ended, lines, mounted, patchStrategically, removePod, WAIT } from "./parts.ts";

// Busybox's image has the default arguments `sh` and no entry point. Node's has an entry point that runs `node`.
conforms("939c33", "a container without a command runs what its image says", async (t) => {
  const containers = [
    { name: "shell", image: BUSYBOX, stdin: true },
    { name: "node", image: NODE, stdin: true },
  ];
  await t.startPod("plain", { containers });
  const commandOf = (name) => t.exec("plain", "xargs -0 </proc/1/cmdline", name);
  await t.eventually(async () =>
    expect([await commandOf("shell"), await commandOf("node")]).toEqual(["sh\n", "node\n"]),
  );
});

conforms("b88551 0e67a2 53de65", "arguments replace the image's, and a command its entry point too", async (t) => {
  const printed = await t.runPod("replaced", {
    containers: [
      { name: "arguments", image: BUSYBOX, args: ["echo", "own", "arguments"] },
      { name: "entry-point", image: NODE, args: ["-p", "6 * 7"] },
      { name: "command", image: BUSYBOX, command: ["echo", "nothing follows"] },
      { name: "both", image: NODE, command: ["echo", "own command"], args: ["and arguments"] },
    ],
  });
  expect(printed).toEqual({
    arguments: "own arguments\n",
    "entry-point": "42\n",
    command: "nothing follows\n",
    both: "own command and arguments\n",
  });
});

conforms("c32424", "a container's log has both of its outputs", async (t) => {
  const { main } = await t.runPod("talker", { containers: [container("main", "echo out; echo err >&2")] });
  expect(lines(main).sort()).toEqual(["err", "out"]);
});

conforms("be2cdd 3d011b", "a container that fails has a reason, and its pod can be deleted", async (t) => {
  await t.createPod("failing", { restartPolicy: "Never", containers: [container("main", "exit 3")] });
  await t.untilPod("failing", { phase: "Failed", containerStatuses: [ended(3, { reason: "Error" })] });
  await removePod(t, "failing");
});

const FROM_LOG = { terminationMessagePolicy: "FallbackToLogsOnError" };
const AS_USER = { workingDir: "/dev", terminationMessagePath: "/dev/words", securityContext: { runAsUser: 10000 } };

for (const [id, title, script, rest, phase, message] of [
  ["9b80f8", "what any user wrote to the path it names", "printf bye >words", AS_USER, "Succeeded", "bye"],
  ["1e53bd", "its log if it fails", "printf logged; false", FROM_LOG, "Failed", "logged"],
  ["a69491", "not its log if it succeeds", "printf logged", FROM_LOG, "Succeeded", undefined],
  [
    "6671e4",
    "its file before its log",
    "printf filed >/dev/termination-log; echo logged",
    FROM_LOG,
    "Succeeded",
    "filed",
  ],
]) {
  conforms(id, `a container's last message is ${title}`, async (t) => {
    await t.createPod("brief", { restartPolicy: "Never", containers: [container("main", script, rest)] });
    const { status } = await t.untilPod("brief", { phase });
    expect(status.containerStatuses[0].state.terminated.message).toBe(message);
  });
}

conforms("e0607e", "a pod's host aliases are in its hosts file", async (t) => {
  const { main } = await t.runPod("aliased", {
    hostAliases: [{ ip: "192.0.2.89", hostnames: ["till", "stock"] }],
    containers: [container("main", "cat /etc/hosts")],
  });
  expect(lines(main)).toContain("192.0.2.89\ttill\tstock");
});

conforms("73ec03", "the kubelet writes /etc/hosts, unless it is mounted or the network is the node's", async (t) => {
  const HEADING = "# Kubernetes-managed hosts file.";
  const volumes = [{ name: "original", hostPath: { path: "/etc/hosts", type: "File" } }];
  const reader = (name, ...mounts) =>
    container(name, "cat /etc/hosts; printf '\\0'; cat /original", {
      volumeMounts: [...mounted("original").volumeMounts, ...mounts],
    });
  const containers = [reader("managed"), reader("mounted", { name: "original", mountPath: "/etc/hosts" })];
  const [own, shared] = await Promise.all([
    t.runPod("own", { volumes, containers }),
    t.runPod("shared", { volumes, hostNetwork: true, containers: [reader("main")] }),
  ]);
  const { podIP } = (await t.get(PODS, "own")).status;
  const [managed] = own.managed.split("\0");
  expect(lines(managed)[0]).toBe(HEADING);
  expect(lines(managed)).toContain(`${podIP}\town`);
  const [overlaid, original] = own.mounted.split("\0");
  expect(overlaid).toBe(original);
  const [copied, ofNode] = shared.main.split("\0");
  expect(copied).not.toContain(HEADING);
  expect(lines(copied)).toEqual(expect.arrayContaining(lines(ofNode)));
});

conforms("838c55 05e170", "ephemeral containers join a running pod, by a patch and by an update", async (t) => {
  const debugging = (name) => container(name, `echo ${name} is here; ${WAIT}`, { stdin: true, tty: true });
  const running = (name) => ({ name, state: { running: {} } });
  await t.startPod("debugged", { containers: [container("main")] });
  const patch = { spec: { ephemeralContainers: [debugging("first")] } };
  await patchStrategically(t, PODS, "debugged", patch, "ephemeralcontainers");
  const { spec } = await t.untilPod("debugged", { ephemeralContainerStatuses: [running("first")] });
  expect(spec).toMatchObject(patch.spec);
  expect(await t.exec("debugged", "echo inside", "first")).toBe("inside\n");
  await t.eventually(async () =>
    expect(await t.log("debugged", { container: "first" })).toMatch(/^first is here\r?\n$/),
  );

  const add = (pod) => pod.spec.ephemeralContainers.push({ ...debugging("second"), targetContainerName: "main" });
  const updated = await t.update(PODS, "debugged", add, "ephemeralcontainers");
  expect(updated.spec.ephemeralContainers).toMatchObject([{ name: "first" }, { name: "second" }]);
  await t.untilPod("debugged", {
    containerStatuses: [{ restartCount: 0 }],
    ephemeralContainerStatuses: [running("first"), running("second")],
  });
  const processesOf = (name) => t.exec("debugged", "readlink /proc/self/ns/pid", name);
  expect(await processesOf("second")).toBe(await processesOf("main"));
  expect(await processesOf("first")).not.toBe(await processesOf("main"));
});
