import { expect } from "vitest";
import { CONFIG_MAPS, NODES, PODS, SECRETS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { lines } from "./parts.ts";

// Without a shell, which would drop the names that it cannot spell.
const printingEnv = (name, rest) => container(name, "", { command: ["env"], ...rest });
const variablesIn = (printed) => Object.fromEntries(lines(printed).map((line) => line.split(/=(.*)/, 2)));
const envOf = (values, sourceOf) => Object.entries(values).map(([name, it]) => ({ name, valueFrom: sourceOf(it) }));

const VALUES = { "first-key": "one", second_key: "two words", "3.key": "a=b" };
const PREFIXES = ["", "p_", "7-", "$_", "#@!", "with space "];

for (const [ids, resource, body, keyRef, wholeRef] of [
  ["10e0bf 03cbd6 bf87f0", CONFIG_MAPS, { data: VALUES }, "configMapKeyRef", "configMapRef"],
  ["a5c1f5 541f2a a3abdc", SECRETS, { stringData: VALUES }, "secretKeyRef", "secretRef"],
]) {
  conforms(ids, `a ${resource.kind} gives variables by key, and whole under any prefix`, async (t) => {
    await t.create(resource, "values", body);
    const env = [{ name: "CHOSEN", valueFrom: { [keyRef]: { name: "values", key: "second_key" } } }];
    const envFrom = PREFIXES.map((prefix) => ({ prefix, [wholeRef]: { name: "values" } }));
    const { main } = await t.runPod("reader", { containers: [printingEnv("main", { env, envFrom })] });
    const whole = PREFIXES.flatMap((prefix) => Object.entries(VALUES).map(([key, value]) => [prefix + key, value]));
    expect(variablesIn(main)).toMatchObject({ CHOSEN: "two words", ...Object.fromEntries(whole) });
  });
}

conforms("86aecf 848ce1 7bd42b 4d8caa", "variables tell a pod its names and addresses, and its node's", async (t) => {
  const fields = {
    ...{ NAME: "metadata.name", NAMESPACE: "metadata.namespace", UID: "metadata.uid" },
    ...{ POD_IP: "status.podIP", HOST_IP: "status.hostIP", HOST_IPS: "status.hostIPs" },
  };
  const env = envOf(fields, (fieldPath) => ({ fieldRef: { fieldPath } }));
  const { main } = await t.runPod("curious", { containers: [printingEnv("main", { env })] });
  const { metadata, spec, status } = await t.get(PODS, "curious");
  expect(variablesIn(main)).toMatchObject({
    ...{ NAME: "curious", NAMESPACE: t.namespace, UID: metadata.uid },
    ...{ POD_IP: status.podIP, HOST_IP: status.hostIP, HOST_IPS: status.hostIPs.map(({ ip }) => ip).join() },
  });
  const { addresses } = (await t.get(NODES, spec.nodeName)).status;
  expect(addresses.map(({ address }) => address)).toContain(status.hostIP);
});

conforms("077a58 d80a78", "variables tell a container its resources, or else what its node has", async (t) => {
  const amounts = {
    ...{ CPU_LIMIT: "limits.cpu", MEMORY_LIMIT: "limits.memory" },
    ...{ CPU_REQUEST: "requests.cpu", MEMORY_REQUEST: "requests.memory" },
  };
  const env = envOf(amounts, (resource) => ({ resourceFieldRef: { resource } }));
  const resources = { requests: { cpu: "10m", memory: "32Mi" }, limits: { cpu: "1250m", memory: "64Mi" } };
  const { bounded, unbounded } = await t.runPod("curious", {
    containers: [printingEnv("bounded", { env, resources }), printingEnv("unbounded", { env })],
  });
  expect(variablesIn(bounded)).toMatchObject({
    ...{ CPU_LIMIT: "2", MEMORY_LIMIT: String(64 * 2 ** 20) },
    ...{ CPU_REQUEST: "1", MEMORY_REQUEST: String(32 * 2 ** 20) },
  });
  const { allocatable } = (await t.get(NODES, (await t.get(PODS, "curious")).spec.nodeName)).status;
  expect(variablesIn(unbounded)).toMatchObject({
    ...{ CPU_LIMIT: roundedUp(allocatable.cpu), MEMORY_LIMIT: roundedUp(allocatable.memory) },
    ...{ CPU_REQUEST: "0", MEMORY_REQUEST: "0" },
  });
});

function roundedUp(quantity) {
  const units = { "": 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };
  const [, count, unit] = /^(\d+)(\D*)$/.exec(quantity);
  return String(Math.ceil(count * units[unit]));
}

conforms("23ab0b d72487 d380bc", "variables are filled into later ones, the command and its arguments", async (t) => {
  const env = [
    { name: "LEFT", value: "port" },
    { name: "RIGHT", value: "starboard" },
    { name: "BOTH", value: "$(LEFT);;$(RIGHT)" },
  ];
  const printed = await t.runPod("filled", {
    containers: [
      printingEnv("env", { env }),
      container("words", "", { env, command: ["echo", "[$(LEFT)]"], args: ["$(BOTH)", "$$(LEFT)", "$(UNSET)"] }),
    ],
  });
  expect(variablesIn(printed.env).BOTH).toBe("port;;starboard");
  expect(printed.words).toBe("[port] port;;starboard $(LEFT) $(UNSET)\n");
});

conforms("7487b5", "a new pod has variables for the Services of its namespace, unless it wants none", async (t) => {
  const service = { spec: { selector: { app: "till" }, ports: [{ port: 8765, targetPort: 8080 }] } };
  const { clusterIP } = (await t.create(SERVICES, "shop-till", service)).spec;
  const url = `tcp://${clusterIP.includes(":") ? `[${clusterIP}]` : clusterIP}:8765`;
  const [nodeName] = namesOf(await t.nodes());
  const spec = { nodeName, containers: [printingEnv("main")] };
  let attempt = 0;
  // The kubelet may see the pod before the Service.
  await t.eventually(async () => {
    const { main } = await t.runPod(`linked-${attempt++}`, spec);
    expect(variablesIn(main)).toMatchObject({
      SHOP_TILL_SERVICE_HOST: clusterIP,
      SHOP_TILL_SERVICE_PORT: "8765",
      SHOP_TILL_PORT: url,
      SHOP_TILL_PORT_8765_TCP: url,
      SHOP_TILL_PORT_8765_TCP_PROTO: "tcp",
      SHOP_TILL_PORT_8765_TCP_PORT: "8765",
      SHOP_TILL_PORT_8765_TCP_ADDR: clusterIP,
    });
  });
  expect((await t.runPod("unlinked", { ...spec, enableServiceLinks: false })).main).not.toContain("SHOP_TILL");
});
