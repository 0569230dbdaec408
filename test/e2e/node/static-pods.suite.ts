import { expect, test } from "vitest";
import { container, eventually } from "../../support/pods.ts";
import { STATIC_PODS, WAIT } from "./parts.ts";

export function staticPodsSuite(pods) {
  test("from a file runs, has a mirror, follows its file and goes with it", async () => {
    const { host } = pods.cluster;
    const name = `file-${host.name}`;
    const write = async (word) => {
      const spec = { containers: [container("main", `echo ${word}; ${WAIT}`)] };
      await host.writeFile(
        "/var/lib/tests/next",
        JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "file" }, spec }),
      );
      await pods.onHost('mv /var/lib/tests/next "$1"', `${STATIC_PODS}/file.yaml`);
    };
    await write("one");
    const first = await pods.until(name, { Ready: "True" });
    const uid = first.metadata.annotations["kubernetes.io/config.hash"];
    expect(first.metadata).toMatchObject({
      annotations: { "kubernetes.io/config.source": "file", "kubernetes.io/config.mirror": uid },
      ownerReferences: [{ kind: "Node", name: host.name, controller: true }],
    });
    expect(await pods.exec(name, "hostname")).toBe(`${name}\n`);

    await pods.read(`pods/${name}`, "DELETE");
    await eventually(async () => expect((await pods.get(name)).metadata.uid).not.toBe(first.metadata.uid));
    const { containerID } = first.status.containerStatuses[0];
    await pods.until(name, { Ready: "True", containerStatuses: [{ containerID }] });

    await write("two");
    await eventually(async () => expect(await pods.log(name, "main")).toBe("two\n"));
    await pods.onHost('rm "$1"', `${STATIC_PODS}/file.yaml`);
    await pods.untilGone(name);
    await eventually(async () => expect(await pods.tracesOf(uid)).toBe(""));
  });
}
