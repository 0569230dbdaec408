import { expect } from "vitest";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { lines } from "./parts.ts";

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

// The images have no set-user-ID program, so this reads the flag by which the kernel ignores that bit.
conforms("43b9f5", "a container that may not gain privileges keeps its user, and the kernel sees to it", async (t) => {
  const script = "grep -E '^(Uid|NoNewPrivs):' /proc/self/status";
  const { barred, allowed } = await t.runPod("modest", {
    containers: [
      confined("barred", script, { runAsUser: 1000, allowPrivilegeEscalation: false }),
      confined("allowed", script, { runAsUser: 1000, allowPrivilegeEscalation: true }),
    ],
  });
  expect(lines(barred)).toEqual(["Uid:\t1000\t1000\t1000\t1000", "NoNewPrivs:\t1"]);
  expect(lines(allowed)).toContain("NoNewPrivs:\t0");
});

// The official test sets kernel.shm_rmid_forced. This is on the same safe list, and plainly the pod's own.
const SYSCTL = { name: "net.ipv4.ip_local_port_range", value: "20000 21000" };

conforms("e266ca", "a pod has the safe sysctl that it asks for", async (t) => {
  const { main } = await t.runPod("tuned", {
    securityContext: { sysctls: [SYSCTL] },
    containers: [container("main", `sysctl -n ${SYSCTL.name}`)],
  });
  expect(main).toBe("20000\t21000\n");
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
