import { expect } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { PODS, REPLICATION_CONTROLLERS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { hostAndPort } from "../../../internal/net/ip.ts";
import { lineOf, untilListed } from "../network/endpoint-lists.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container, NEXT_BUSYBOX } from "../support/containers.ts";
import { controllerOf, deploymentOf, kubectlOn, serviceOf } from "./manifests.ts";

/** Waits until kubectl shows just so many pods, each of which runs the image and answers. Returns them. */
function untilServing(t, count) {
  return t.eventually(async () => {
    const { items } = JSON.parse(await t.kubectl(["get", "pods", "--selector=app=web", "--output=json"]));
    const running = { containerStatuses: [{ ready: true, state: { running: {} } }] };
    expect(items).toMatchObject(Array(count).fill({ spec: { containers: [{ image: BUSYBOX }] }, status: running }));
    for (const { metadata } of items) {
      expect((await t.send("GET", t.path(PODS, metadata.name, "proxy/"))).text).toBe(`${metadata.name}\n`);
    }
    return items;
  });
}

/** Waits until the description has lines that start with these, in this order. Runs of spaces count as one. */
function untilDescribed(t, args, starts) {
  return t.eventually(async () => {
    const text = await t.kubectl(["describe", ...args]);
    const lines = text.split("\n").map((line) => line.trim().replace(/ +/g, " "));
    let from = 0;
    for (const start of starts) {
      from = lines.findIndex((line, index) => index >= from && line.startsWith(start)) + 1;
      expect(from, `"${start}" in\n${text}`).toBeGreaterThan(0);
    }
  });
}

conforms(
  "9a65fd 07dc22",
  "kubectl creates a controller of two pods, scales it down and up, and stops it",
  async (t) => {
    await kubectlOn(t, ["create"], [controllerOf(2)]);
    await untilServing(t, 2);
    for (const replicas of [1, 2]) {
      await t.kubectl(["scale", "rc", "web", `--replicas=${replicas}`, "--timeout=3m"]);
      await untilServing(t, replicas);
    }
    await kubectlOn(t, ["delete", "--grace-period=0", "--force"], [controllerOf(2)]);
    expect(await t.list(REPLICATION_CONTROLLERS)).toEqual([]);
    await untilServing(t, 0);
  },
);

conforms("885ae2 1eae20", "kubectl exposes a controller and then that Service, and annotates its pod", async (t) => {
  await kubectlOn(t, ["create"], [controllerOf(1)]);
  const [pod] = await untilServing(t, 1);
  for (const [source, name, port] of [
    ["rc/web", "first", 1234],
    ["service/first", "second", 2345],
  ]) {
    await t.kubectl(["expose", source, `--name=${name}`, `--port=${port}`, "--target-port=8080"]);
    expect((await t.get(SERVICES, name)).spec.ports).toMatchObject([{ port, targetPort: 8080 }]);
    await untilListed(t, name, [lineOf(pod, 8080)]);
    expect((await t.send("GET", t.path(SERVICES, name, "proxy/"))).text).toBe(`${pod.metadata.name}\n`);
  }

  const metadata = { annotations: { colour: "red" } };
  await t.kubectl(["patch", "pod", pod.metadata.name, `--patch=${JSON.stringify({ metadata })}`]);
  expect(await untilServing(t, 1)).toMatchObject([{ metadata: { ...metadata, uid: pod.metadata.uid } }]);
});

conforms("39e358", "kubectl describes a pod, and its controller, Service, node and namespace", async (t) => {
  await kubectlOn(t, ["create"], [controllerOf(1), serviceOf("web", 8080)]);
  const [{ metadata, spec, status }] = await untilServing(t, 1);
  const [inNamespace, labels] = [`Namespace: ${t.namespace}`, ["Labels: app=web", "role=front", "Annotations:"]];
  const { clusterIP } = (await t.get(SERVICES, "web")).spec;
  const { nodeInfo } = (await t.nodes()).find((node) => node.metadata.name === spec.nodeName).status;

  await untilDescribed(
    t,
    ["pod", metadata.name],
    [
      ...[`Name: ${metadata.name}`, inNamespace, `Node: ${spec.nodeName}/${status.hostIP}`, ...labels],
      ...["Status: Running", `IP: ${status.podIP}`, "Controlled By: ReplicationController/web"],
      ...[`Image: ${BUSYBOX}`, "State: Running", "QoS Class: BestEffort"],
    ],
  );
  await untilDescribed(
    t,
    ["rc", "web"],
    [
      ...["Name: web", inNamespace, "Selector: app=web,role=front", ...labels, "Replicas: 1 current / 1 desired"],
      ...["Pods Status: 1 Running / 0 Waiting / 0 Succeeded / 0 Failed", "Pod Template:", `Image: ${BUSYBOX}`],
      ...["Events:", "Normal SuccessfulCreate"],
    ],
  );
  await untilDescribed(
    t,
    ["service", "web"],
    [
      ...["Name: web", inNamespace, "Labels: app=web", "Annotations:", "Selector: app=web", "Type: ClusterIP"],
      ...[`IP: ${clusterIP}`, "Port: <unset> 8080/TCP", `Endpoints: ${hostAndPort(status.podIP, 8080)}`],
      "Session Affinity: None",
    ],
  );
  await untilDescribed(
    t,
    ["node", spec.nodeName],
    [
      ...[`Name: ${spec.nodeName}`, "Labels:", "Annotations:", "CreationTimestamp:", "Conditions:"],
      ...["Type Status LastHeartbeatTime LastTransitionTime Reason Message", "Ready True", "Addresses:", "Capacity:"],
      ...[`Kernel Version: ${nodeInfo.kernelVersion}`, "OS Image: ", "Container Runtime Version: "],
      ...["Kubelet Version: v1.", "Non-terminated Pods:", `${t.namespace} ${metadata.name}`],
    ],
  );
  await untilDescribed(
    t,
    ["namespace", t.namespace],
    [`Name: ${t.namespace}`, "Labels:", "Annotations:", "Status: Active"],
  );
});

conforms("f456f4", "kubectl shows how a manifest differs from a Deployment, and changes nothing", async (t) => {
  const [live, declared] = [BUSYBOX, NEXT_BUSYBOX].map((image) =>
    deploymentOf("web", 0, container("main", "", { image })),
  );
  await kubectlOn(t, ["create"], [live]);
  await expect(kubectlOn(t, ["diff"], [declared])).rejects.toMatchObject({ exitCode: 1 });
  const lines = (await kubectlOn(t, ["diff"], [declared], { allowFailure: true })).split("\n");
  const changes = lines.filter((line) => /^[-+] +image: /.test(line)).map((line) => line.replace(/ +/, " "));
  expect(changes).toEqual([`- image: ${BUSYBOX}`, `+ image: ${NEXT_BUSYBOX}`]);
  expect((await t.get(DEPLOYMENTS, "web")).spec.template.spec.containers).toMatchObject([{ image: BUSYBOX }]);
});
