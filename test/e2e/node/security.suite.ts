import { expect, test } from "vitest";
import { container } from "../../support/pods.ts";
import { lines, mounted, readNode } from "./parts.ts";

export function securitySuite(pods, setup) {
  test("is confined as its securityContext says", async () => {
    const securityContext = {
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
    };
    const script = [
      "id -u; id -G; grep -E 'CapBnd|NoNewPrivs|Seccomp:' /proc/self/status; touch /tmp/x 2>&1",
      "touch /scratch/x; stat -c %g /scratch/x; df -k /small | awk 'NR == 2 { print $2 }'",
      "stat -L -c %a:%u /var/run/secrets/kubernetes.io/serviceaccount/token",
      "cat /proc/sys/net/ipv4/ip_unprivileged_port_start /proc/sys/net/core/somaxconn; ls /sys/firmware",
    ];
    const { main } = await pods.run("confined", {
      securityContext: {
        ...{ runAsUser: 1000, runAsGroup: 2000, fsGroup: 3000, supplementalGroups: [4000], runAsNonRoot: true },
        fsGroupChangePolicy: "OnRootMismatch",
        seccompProfile: { type: "RuntimeDefault" },
        sysctls: [
          { name: "net.ipv4.ip_unprivileged_port_start", value: "80" },
          { name: "net.core.somaxconn", value: "77" },
        ],
      },
      volumes: [
        { name: "scratch", emptyDir: {} },
        { name: "small", emptyDir: { medium: "Memory", sizeLimit: "1Mi" } },
      ],
      containers: [container("main", script.join("; "), { securityContext, ...mounted("scratch", "small") })],
    });
    const confinement = [
      "CapBnd:\t0000000000000400",
      "NoNewPrivs:\t1",
      "Seccomp:\t2",
      "touch: /tmp/x: Read-only file system",
    ];
    expect(lines(main)).toEqual(["1000", "2000 3000 4000", ...confinement, "3000", "1024", "640:1000", "80", "77"]);
  });

  test("is turned away for a sysctl that the operator has not allowed", async () => {
    const securityContext = { sysctls: [{ name: "net.ipv4.ip_forward", value: "1" }] };
    await pods.create("tuned", { securityContext, containers: [container("main")] });
    await pods.until("tuned", { phase: "Failed", reason: "SysctlForbidden" });
  });

  test("sees what is masked only when privileged", async () => {
    const script = "grep -c ' /proc/keys ' /proc/mounts; mount -t tmpfs tmpfs /tmp 2>/dev/null; echo $?";
    const privileged = container("privileged", script, { securityContext: { privileged: true } });
    const printed = await pods.run("masked", { containers: [container("plain", script), privileged] });
    expect(printed).toEqual({ plain: expect.stringMatching(/^1\n[1-9]\d*\n$/), privileged: "0\n0\n" });
  });

  test("is held to a seccomp profile of the host's", async () => {
    const profile = {
      defaultAction: "SCMP_ACT_ALLOW",
      syscalls: [{ names: ["mkdir", "mkdirat"], action: "SCMP_ACT_ERRNO" }],
    };
    await pods.cluster.host.writeFile("/var/lib/kubelet/seccomp/flat.json", JSON.stringify(profile));
    const securityContext = { seccompProfile: { type: "Localhost", localhostProfile: "flat.json" } };
    const { main } = await pods.run("flat", {
      containers: [container("main", "mkdir /tmp/a 2>&1; true", { securityContext })],
    });
    expect(main).toContain("Operation not permitted");
  });

  test("is held to an AppArmor profile, or turned away by a host that has none", async () => {
    const securityContext = { appArmorProfile: { type: "Localhost", localhostProfile: "no-tmp" } };
    const spec = {
      containers: [container("main", "cat /proc/self/attr/current; touch /tmp/a 2>&1; true", { securityContext })],
    };
    if ((await pods.onHost("cat /sys/module/apparmor/parameters/enabled 2>&1; true")) !== "Y\n") {
      await pods.create("armoured", spec);
      await pods.until("armoured", { reason: "AppArmor" });
      return;
    }
    const profile = "profile no-tmp flags=(attach_disconnected) { file, signal, unix, deny /tmp/** w, }";
    await pods.cluster.host.run("apparmor_parser", ["--replace"], { stdin: profile });
    expect((await pods.run("armoured", spec)).main).toMatch(/^no-tmp \(enforce\)\n.*Permission denied/);
  });

  test("runs with an SELinux label on a host without SELinux", async () => {
    const seLinuxOptions = { user: "system_u", role: "system_r", type: "container_t", level: "s0:c1,c2" };
    await pods.run("labelled", { securityContext: { seLinuxOptions }, containers: [container("main", "true")] });
    if (setup.hasProaKubelet) await pods.untilEvent("labelled", /SELinuxDisabled/);
  });

  test("has only the groups that it names, or is turned away by a runtime that cannot", async () => {
    const securityContext = {
      runAsUser: 65534,
      runAsGroup: 5,
      supplementalGroups: [6],
      supplementalGroupsPolicy: "Strict",
    };
    const spec = { securityContext, containers: [container("main", "id -G")] };
    if ((await readNode(pods)).status.features?.supplementalGroupsPolicy) {
      expect(await pods.run("strict", spec)).toEqual({ main: "5 6\n" });
      await pods.until("strict", { containerStatuses: [{ user: { linux: { uid: 65534, gid: 5 } } }] });
    } else {
      await pods.create("strict", spec);
      await pods.until("strict", { phase: "Failed", reason: "SupplementalGroupsPolicyNotSupported" });
    }
  });

  test("does not start as the host's users on a runtime that cannot give it its own", async ({ skip }) => {
    const { runtimeHandlers = [] } = (await readNode(pods)).status;
    skip(runtimeHandlers.some(({ name, features }) => !name && features?.userNamespaces));
    await pods.create("apart", { hostUsers: false, containers: [container("main")] });
    await pods.untilEvent("apart", /FailedCreatePodSandBox: .*(user namespaces|handler)/);
    await pods.remove("apart");
  });
}
