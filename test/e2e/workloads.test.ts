import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BUSYBOX_IMAGE, NEXT_BUSYBOX_IMAGE, openNetwork, startProa } from "../support/index.ts";
import { container, eventually, Pods } from "../support/pods.ts";
import type { Proa } from "../support/proa.ts";

let network: Awaited<ReturnType<typeof openNetwork>>;
let proa: Proa;
let pods: Pods;

beforeAll(async () => {
  network = await openNetwork();
  proa = await startProa(await network.addHost());
  pods = await Pods.open(proa);
});
afterAll(() => network?.[Symbol.asyncDispose]());

const TIMEOUT = "--timeout=120s";
const kubectl = (...args) => proa.kubectl(args);
const apply = (apiVersion, kind, name, spec) =>
  proa.kubectl(["apply", "-f", "-"], { stdin: JSON.stringify({ apiVersion, kind, metadata: { name }, spec }) });
const templateOf = (app, script = "", spec = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [container("main", script)], ...spec },
});
const setOf = (app, spec) => ({ selector: { matchLabels: { app } }, template: templateOf(app), ...spec });
const jobOf = (app, script, spec = {}) => ({ template: templateOf(app, script, { restartPolicy: "Never" }), ...spec });
const podsOf = async (app) => (await pods.read(`pods?labelSelector=app%3D${app}`)).items;
const fieldOf = (object, path) => kubectl("get", object, "-o", `jsonpath={${path}}`);

async function deleteWithPods(object, app) {
  await kubectl("delete", object, "--cascade=foreground", TIMEOUT);
  await eventually(async () => expect(await podsOf(app)).toEqual([]));
}

describe("with real containers", () => {
  test.each([
    { kind: "Deployment", spec: { replicas: 2 }, count: 2 },
    { kind: "StatefulSet", spec: { replicas: 2, serviceName: "peers" }, count: 2 },
    { kind: "DaemonSet", spec: {}, count: 1 },
  ])("a $kind rolls out, on to another image, and back", async ({ kind, spec, count }) => {
    const app = kind.toLowerCase();
    const object = `${app}/${app}`;
    const rolledOutTo = async (image) => {
      await kubectl("rollout", "status", object, TIMEOUT);
      const running = {
        spec: { containers: [{ image }] },
        status: { containerStatuses: [{ ready: true, restartCount: 0 }] },
      };
      await eventually(async () => expect(await podsOf(app)).toMatchObject(Array(count).fill(running)));
    };
    await apply("apps/v1", kind, app, setOf(app, spec));
    await rolledOutTo(BUSYBOX_IMAGE);
    await kubectl("set", "image", object, `main=${NEXT_BUSYBOX_IMAGE}`);
    await rolledOutTo(NEXT_BUSYBOX_IMAGE);
    await kubectl("rollout", "undo", object);
    await rolledOutTo(BUSYBOX_IMAGE);
    const [{ metadata }] = await podsOf(app);
    expect(await pods.exec(metadata.name, "hostname")).toBe(`${metadata.name}\n`);
    await deleteWithPods(object, app);
  });

  test.each([
    { apiVersion: "apps/v1", kind: "ReplicaSet", selector: { matchLabels: { app: "replicas" } } },
    { apiVersion: "v1", kind: "ReplicationController", selector: { app: "replicas" } },
  ])("a $kind replaces a pod that is deleted", async ({ apiVersion, kind, selector }) => {
    const ready = { status: { containerStatuses: [{ ready: true }] } };
    await apply(apiVersion, kind, "replicas", setOf("replicas", { replicas: 1, selector }));
    await eventually(async () => expect(await podsOf("replicas")).toMatchObject([ready]));
    await kubectl("delete", "pod", (await podsOf("replicas"))[0].metadata.name, TIMEOUT);
    await eventually(async () => expect(await podsOf("replicas")).toMatchObject([ready]));
    await deleteWithPods(`${kind}/replicas`, "replicas");
  });

  test("an Indexed Job runs each index", async () => {
    const spec = { completionMode: "Indexed", completions: 3, parallelism: 2 };
    await apply("batch/v1", "Job", "indexed", jobOf("indexed", 'echo "$JOB_COMPLETION_INDEX"; hostname', spec));
    await kubectl("wait", "job/indexed", "--for=condition=Complete", TIMEOUT);
    const logs = await Promise.all((await podsOf("indexed")).map(({ metadata }) => pods.log(metadata.name, "main")));
    expect(logs).toEqual([0, 1, 2].map((index) => `${index}\nindexed-${index}\n`));
    await deleteWithPods("job/indexed", "indexed");
  });

  test("a Job fails on the exit code that its policy names, and goes after its time to live", async () => {
    const rules = [{ action: "FailJob", onExitCodes: { operator: "In", values: [42] } }];
    await apply("batch/v1", "Job", "failing", jobOf("failing", "exit 42", { podFailurePolicy: { rules } }));
    await kubectl("wait", "job/failing", "--for=condition=Failed", TIMEOUT);
    expect(await fieldOf("job/failing", ".status.conditions[*].reason")).toBe("PodFailurePolicy PodFailurePolicy");
    await kubectl("patch", "job/failing", "-p", JSON.stringify({ spec: { ttlSecondsAfterFinished: 1 } }));
    await eventually(async () => expect(await podsOf("failing")).toEqual([]));
  });

  test("a CronJob runs a Job", async () => {
    await apply("batch/v1", "CronJob", "tick", { schedule: "@every 2s", jobTemplate: { spec: jobOf("tick", "true") } });
    await eventually(async () => expect(await fieldOf("cronjob/tick", ".status.lastSuccessfulTime")).not.toBe(""));
    await deleteWithPods("cronjob/tick", "tick");
  });

  test("kubectl drain stops at a disruption budget, and ends once that allows it", async () => {
    const drain = (timeout) => kubectl("drain", proa.host.name, "--ignore-daemonsets", timeout);
    const phases = async () => (await podsOf("guarded")).map(({ status }) => status.phase).sort();
    await apply("apps/v1", "Deployment", "guarded", setOf("guarded", { replicas: 2 }));
    await apply("apps/v1", "DaemonSet", "daemon", setOf("daemon", {}));
    await apply("policy/v1", "PodDisruptionBudget", "guarded", {
      minAvailable: 1,
      selector: { matchLabels: { app: "guarded" } },
    });
    await kubectl("rollout", "status", "daemonset/daemon", TIMEOUT);
    await kubectl("wait", "pdb/guarded", "--for=jsonpath={.status.disruptionsAllowed}=1", TIMEOUT);

    // The one node is cordoned, so the evicted pod's replacement cannot start.
    await expect(drain("--timeout=8s")).rejects.toThrow("disruption budget");
    await eventually(async () => expect(await phases()).toEqual(["Pending", "Running"]));
    await kubectl("patch", "pdb/guarded", "-p", JSON.stringify({ spec: { minAvailable: 0 } }));
    await drain(TIMEOUT);
    await eventually(async () => expect(await phases()).toEqual(["Pending", "Pending"]));
    expect(await podsOf("daemon")).toMatchObject([{ status: { phase: "Running" } }]);
    await kubectl("uncordon", proa.host.name);
    await eventually(async () => expect(await phases()).toEqual(["Running", "Running"]));
  });
});
