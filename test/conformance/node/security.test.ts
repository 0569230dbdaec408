import { expect } from "vitest";
import { EVENTS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container, NODE } from "../support/containers.ts";
import { lines, mounted } from "./parts.ts";

const confined = (name, script, securityContext) => container(name, script, { securityContext });

conforms("e9f395 d6b9db 180363", "a container runs as its own user and group, or else as its pod's", async (t) => {
  const script = "id -u; id -g";
  const printed = await t.runPod("users", {
    securityContext: { runAsUser: 1001, runAsGroup: 2002 },
    containers: [
      container("inherited", script),
      confined("own", script, { runAsUser: 1002, runAsGroup: 2003 }),
      confined("nobody", script, { runAsUser: 65534 }),
    ],
  });
  expect(printed).toEqual({ inherited: "1001\n2002\n", own: "1002\n2003\n", nobody: "65534\n2002\n" });
});

conforms("337305 1bd872", "the root file system takes writes unless it is read-only", async (t) => {
  const script = "touch /file 2>&1 && ls /file; true";
  const printed = await t.runPod("roots", {
    containers: [
      confined("sealed", script, { readOnlyRootFilesystem: true }),
      confined("open", script, { readOnlyRootFilesystem: false }),
    ],
  });
  expect(printed).toEqual({ sealed: "touch: /file: Read-only file system\n", open: "/file\n" });
});

conforms("97a706", "a container without privileges cannot change its pod's network", async (t) => {
  const script = "id -u; ip link add spare type dummy 2>&1; true";
  const { main } = await t.runPod("plain", { containers: [confined("main", script, { privileged: false })] });
  expect(lines(main)).toEqual(["0", expect.stringContaining("Operation not permitted")]);
});

conforms("43b9f5", "a set-user-ID program changes the user only in a container that may gain privileges", async (t) => {
  const withTools = { image: NODE, ...mounted("tools") };
  const asking = (name, allowPrivilegeEscalation) =>
    container(name, "/tools/node -p 'String(process.geteuid())'", {
      ...withTools,
      securityContext: { runAsUser: 1000, allowPrivilegeEscalation },
    });
  const printed = await t.runPod("modest", {
    volumes: [{ name: "tools", emptyDir: { medium: "Memory" } }],
    // Not busybox, which gives up such a user by itself.
    initContainers: [container("copy", "cp `which node` /tools; chmod 4755 /tools/node", withTools)],
    containers: [asking("barred", false), asking("allowed", true)],
  });
  expect(printed).toEqual({ barred: "1000\n", allowed: "0\n" });
});

// The official test sets kernel.shm_rmid_forced. This is on the same safe list, and plainly the pod's own.
const SYSCTL = { name: "net.ipv4.ip_local_port_range", value: "20000 21000" };

conforms("e266ca", "a pod has the safe sysctl that it asks for", async (t) => {
  const { main } = await t.runPod("tuned", {
    securityContext: { sysctls: [SYSCTL] },
    containers: [container("main", `sysctl -n ${SYSCTL.name}`)],
  });
  expect(main).toBe("20000\t21000\n");
  // The official test goes by the pod's events, and takes one of these for a refusal.
  await t.untilEvent("tuned", expect.stringMatching(/^Normal Started /));
  const reasons = (await t.list(EVENTS)).map(({ reason }) => reason);
  expect(reasons.filter((reason) => ["Killing", "Failed", "SysctlForbidden"].includes(reason))).toEqual([]);
});

conforms("9cd1a6", "a pod is refused for each sysctl with a malformed name, and for no other", async (t) => {
  const sysctls = ["dash-", SYSCTL.name, "well-formed", "dots.."].map((name) => ({ name, value: SYSCTL.value }));
  const cause = (index) => ({
    field: `spec.securityContext.sysctls[${index}].name`,
    message: expect.stringContaining(`Invalid value: "${sysctls[index].name}"`),
  });
  const creating = t.createPod("mistuned", { securityContext: { sysctls }, containers: [container("main")] });
  await expect(creating).rejects.toMatchObject({
    code: 422,
    message: expect.stringMatching(/Invalid value: "dash-".*Invalid value: "dots\.\."/),
    details: { causes: [cause(0), cause(3)] },
  });
});
