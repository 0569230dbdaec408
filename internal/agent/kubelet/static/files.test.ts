import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PodFiles } from "./files.ts";
import { parseStaticPods } from "./manifest.ts";

const POD =
  "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: main\n    image: busybox:1\n";

test("a pod gets its node's name and the API's defaults", () => {
  expect(parseStaticPods(POD, "n")).toMatchObject([
    {
      metadata: { name: "a-n", namespace: "default", uid: expect.stringMatching(/^[\da-f]{32}$/) },
      spec: { nodeName: "n", restartPolicy: "Always", containers: [{ imagePullPolicy: "IfNotPresent" }] },
    },
  ]);
});

test("only a change of its fields makes it another pod", () => {
  const uidOf = (text) => parseStaticPods(text, "n")[0].metadata.uid;
  const reordered = {
    spec: { containers: [{ image: "busybox:1", name: "main" }] },
    metadata: { name: "a" },
    kind: "Pod",
    apiVersion: "v1",
  };
  const same = [`# note\n---\n${POD}---\n`, POD.replaceAll("\n", "\r\n"), JSON.stringify(reordered)];
  expect(same.map(uidOf)).toEqual(same.map(() => uidOf(POD)));
  expect(uidOf(POD.replace(":1", ":2"))).not.toBe(uidOf(POD));
});

test.each([
  [POD.replace("Pod", "Deployment"), "kind: Pod"],
  [`${POD}    securityContxt: {}\n`, "securityContxt"],
  [POD.replace("name: main", "name: ../main"), 'name "../main"'],
  [`${POD}  - name: main\n`, "used twice"],
  [`${POD}  serviceAccountName: a\n`, "cannot use serviceaccounts"],
  [POD.replace("  name: a", "  namespace: a"), "metadata.name is missing"],
])("a wrong file is refused with its fault: %#", (text, message) => {
  expect(() => parseStaticPods(text, "n")).toThrow(message);
});

test("a file that is broken or half written keeps its pod, and an editor's leftovers are no pods", async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), "static-"));
  const logged = [];
  const files = new PodFiles(folder.path, "n", { error: (_, { problem }) => logged.push(problem) });
  const namesAfter = async (name, content) => {
    await writeFile(join(folder.path, name), content);
    return (await files.read()).map(({ metadata }) => metadata.name);
  };
  expect(await namesAfter("a.yaml", Buffer.from(`\ufeff${POD}`, "utf16le"))).toEqual(["a-n"]);
  expect(await namesAfter("a.yaml~", POD.replace("name: a", "name: b"))).toEqual(["a-n"]);
  expect(await namesAfter("a.yaml", "")).toEqual(["a-n"]);
  expect(await namesAfter("a.yaml", "spec: [")).toEqual(["a-n"]);
  expect(await namesAfter("b.yaml", " ".repeat(2 ** 20 + 1))).toEqual(["a-n"]);
  expect([files.hasBrokenFile, logged.length]).toEqual([true, 2]);
  expect(await namesAfter("a.yaml", "# turned off\n")).toEqual([]);
});
