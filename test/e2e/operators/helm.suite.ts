import { join } from "node:path";
import { kubectlIn } from "../../support/manifests.ts";
import { eventually } from "../../support/pods.ts";

const CHART = join(import.meta.dirname, "charts/web");

export async function helmStory(proa, expect) {
  const kubectl = kubectlIn(proa, "web");
  const helm = (...args) => proa.helm(["--namespace=web", ...args]);
  // No waiting here: --wait must have done it.
  const expectToServe = async (page) => {
    expect(await kubectl("get page index -o jsonpath={.spec.text}/{.spec.language}")).toBe(`${page}/en`);
    const { spec, status } = JSON.parse(await kubectl("get deployment web -o json"));
    expect(spec.template.spec.containers[0].env[0].value).toBe(page);
    expect(status).toMatchObject({ updatedReplicas: 1, readyReplicas: expect.any(Number) });
  };

  await helm("install", "web", CHART, "--create-namespace", "--wait");
  await expectToServe("first");
  expect(await kubectl("logs job/pre-install")).toBe("pre-install of first\n");

  await helm("upgrade", "web", CHART, "--set=page=second", "--wait");
  await expectToServe("second");
  expect(await kubectl("logs job/post-upgrade")).toBe("post-upgrade of second\n");

  await helm("rollback", "web", "1", "--wait");
  await expectToServe("first");
  expect(await helm("test", "web", "--logs")).toMatch(/Phase: +Succeeded.*served first/s);
  const history = JSON.parse(await helm("history", "web", "--output=json"));
  expect(history.map(({ status }) => status)).toEqual(["superseded", "superseded", "deployed"]);

  await helm("uninstall", "web", "--wait");
  expect(await kubectl("logs job/pre-delete")).toBe("pre-delete of first\n");
  expect(await kubectl("get pages,deployments,services,secrets -o name")).toBe("");
  await eventually(async () => expect(await kubectl("get pods -l app=web -o name")).toBe(""));
}
