import { join } from "node:path";
import { expect, test } from "vitest";
import { fullRun, openVirtualMachine, startProa, toolsFolder } from "../../support/index.ts";
import { container, Pods } from "../../support/pods.ts";
import { lines, mounted } from "./parts.ts";

// A test host covers parts of /proc, and the kernel then lets no user namespace mount another.
test.runIf(fullRun)(
  "pods with users of their own share none, in the virtual machine",
  { timeout: 900_000 },
  async () => {
    await using vm = await openVirtualMachine({ path: [join(toolsFolder, "containerd-2")] });
    const pods = await Pods.open(await startProa(vm));
    const script = "xargs < /proc/self/uid_map; grep -c ' /proc/keys ' /proc/mounts; touch /own/a; stat -c %u /own/a";
    const run = async (name, procMount) => {
      const main = container("main", script, { ...mounted("own"), securityContext: { procMount } });
      // Its kernel is older than 6.3, and cannot map the owners of a tmpfs.
      const spec = { hostUsers: false, automountServiceAccountToken: false, volumes: [{ name: "own", emptyDir: {} }] };
      return lines((await pods.run(name, { ...spec, containers: [main] })).main);
    };
    expect(await run("first", "Default")).toEqual(["0 65536 65536", "1", "0"]);
    expect(await run("second", "Unmasked")).toEqual(["0 131072 65536", "0", "0"]);
  },
);
