import { test } from "vitest";
import { DAEMON_SETS, DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { NAMESPACES, POD_TEMPLATES, PODS, REPLICATION_CONTROLLERS } from "../../../internal/api/generated/core-v1.ts";
import { fullRun } from "../../support/full-run.ts";
import { containers, dryCreate, make, until } from "../access/setup.ts";
import { warningsOf } from "../support/outcome.ts";
import { SAMPLES, strictPod } from "./pod-security-samples.ts";

const PREFIX = "pod-security.kubernetes.io/";
const MODES = ["enforce", "warn", "audit"].flatMap((mode) => [mode, `${mode}-version`]);
/** Each side of every release that changed a control. */
const MINORS = [0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 99];
const VERSIONS = ["latest", ...(fullRun ? MINORS : [18, 24, 31]).map((minor) => `v1.${minor}`)];
const HOSTED = strictPod({ spec: { hostPID: true } });

const labelsOf = (settings) => Object.fromEntries(MODES.map((mode) => [PREFIX + mode, settings[mode] ?? null]));

/** The standard and the names of the broken controls, without the details in brackets, which are our own words. */
function verdictOf(answer) {
  const texts = [answer.status === 403 ? answer.json.message : "", ...warningsOf(answer)];
  const verdicts = texts.filter((text) => text.includes("PodSecurity"));
  return [answer.status, ...verdicts.map((text) => text.replaceAll(/ \([^()]*\)|(?<=AppArmor profile)s/g, ""))];
}

// The plugin's cache of namespaces lags, and shows what it holds only in a verdict.
async function setPolicy(api, settings) {
  const relabel = (labels) => api.quiet.patch(api.path(NAMESPACES, api.namespace), "merge", { metadata: { labels } });
  const probe = () => dryCreate(api.quiet, PODS, HOSTED);
  const isMark = ({ text }) => text.includes("baseline:v1.77");
  await relabel(labelsOf({ enforce: "baseline", "enforce-version": "v1.77" }));
  await until(probe, isMark);
  await relabel(labelsOf(settings));
  await until(probe, (answer) => !isMark(answer));
}

export function podSecuritySuite(pair) {
  test.for(["baseline", "restricted"])("each control of %s, in each version", (enforce) =>
    pair.agree(async (api) => {
      for (const version of VERSIONS) {
        await setPolicy(api, { enforce, "enforce-version": version });
        for (const sample of SAMPLES) {
          api.note(
            `${version} ${JSON.stringify(sample)}`,
            verdictOf(await dryCreate(api.quiet, PODS, strictPod(sample))),
          );
        }
      }
    }),
  );

  test("the modes refuse pods, and warn of pods and workloads", () =>
    pair.agree(async (api) => {
      const labels = { a: "b" };
      const templateOf = (spec, restartPolicy?) => ({ metadata: { labels }, spec: { ...spec, restartPolicy } });
      const job = (spec) => ({ spec: { template: templateOf(spec, "Never") } });
      const kinds = [
        [PODS, (spec) => ({ spec })],
        ...[DAEMON_SETS, DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS].map((resource) => [
          resource,
          (spec) => ({ spec: { selector: { matchLabels: labels }, template: templateOf(spec) } }),
        ]),
        [REPLICATION_CONTROLLERS, (spec) => ({ spec: { template: templateOf(spec) } })],
        [POD_TEMPLATES, (spec) => ({ template: templateOf(spec) })],
        [JOBS, job],
        [CRON_JOBS, (spec) => ({ spec: { schedule: "@daily", jobTemplate: job(spec) } })],
      ];
      const policies = [
        { warn: "baseline" },
        { audit: "restricted" },
        { enforce: "baseline" },
        { enforce: "baseline", warn: "restricted", "warn-version": "v1.20" },
        { enforce: "restricted", warn: "privileged" },
        { enforce: "restricted", "enforce-version": "v1.20" },
        { enforce: "restricted", "enforce-version": "v1.20", "warn-version": "v1.24" },
        { enforce: "privileged", "enforce-version": "v1.20" },
      ];
      for (const policy of policies) {
        await setPolicy(api, policy);
        for (const [resource, objectOf] of kinds) {
          for (const spec of [HOSTED.spec, { containers }]) {
            api.note(
              `${JSON.stringify(policy)} ${resource.kind}`,
              verdictOf(await dryCreate(api.quiet, resource, objectOf(spec))),
            );
          }
        }
      }
    }));

  test("a pod from before the policy may change, but may run nothing new", () =>
    pair.agree(async (api) => {
      await make(api, PODS, "old", strictPod({ spec: { hostPID: true }, init: {} }));
      await make(api, PODS, "good", strictPod());
      await setPolicy(api, { enforce: "baseline", warn: "restricted" });
      const debug = (securityContext) => ({
        spec: { ephemeralContainers: [{ name: "debug", image: "a", securityContext }] },
      });
      const changes = [
        ["", { metadata: { labels: { a: "b" } }, spec: { activeDeadlineSeconds: 1 } }],
        ["", { metadata: { annotations: { "seccomp.security.alpha.kubernetes.io/pod": "unconfined" } } }],
        ["", { metadata: { annotations: { "container.apparmor.security.beta.kubernetes.io/app": "unconfined" } } }],
        ["", { spec: { containers: [{ name: "app", image: "other" }] } }],
        ["", { spec: { initContainers: [{ name: "init", image: "other" }] } }],
        ["/status", { status: { phase: "Running" }, spec: { containers: [{ name: "app", image: "other" }] } }],
        [
          "/resize",
          {
            spec: {
              containers: [{ name: "app", resizePolicy: [{ resourceName: "cpu", restartPolicy: "NotRequired" }] }],
            },
          },
        ],
        ["/ephemeralcontainers", debug({})],
        ["/ephemeralcontainers", debug({ privileged: true })],
      ];
      for (const name of ["old", "good"]) {
        for (const [part, change] of changes) {
          const answer = await api.quiet.patch(api.path(PODS, `${name}${part}?dryRun=All`), "strategic", change);
          api.note(`${name}${part} ${JSON.stringify(change)}`, verdictOf(answer));
        }
      }
    }));

  test("a namespace's labels are checked, and a stricter one lists the pods that miss it", () =>
    pair.agree(async (api) => {
      const relabel = (client, settings, part = "") =>
        client.patch(api.path(NAMESPACES, `${api.namespace}${part}?dryRun=All`), "merge", {
          metadata: { labels: labelsOf(settings) },
        });
      const values = [
        "",
        "Baseline",
        "baseline",
        "latest",
        "v1.0",
        "v1.01",
        "v1.34.1",
        "v2.0",
        "1.34",
        `v1.${"9".repeat(20)}`,
      ];
      for (const mode of MODES) {
        for (const value of values) {
          await dryCreate(api, NAMESPACES, { metadata: { labels: { [PREFIX + mode]: value } } });
          await relabel(api, { [mode]: value });
        }
      }
      await dryCreate(api, NAMESPACES, { metadata: { labels: { [`${PREFIX}other`]: "a" } } });
      await relabel(api, { enforce: "wrong" }, "/status");
      const owned = { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "a", uid: "1", controller: true }] };
      const pods = {
        z: HOSTED,
        b: { ...HOSTED, metadata: owned },
        c: { ...HOSTED, metadata: owned },
        d: strictPod(),
        a: { spec: { containers } },
      };
      for (const [name, pod] of Object.entries(pods)) await make(api, PODS, name, pod);
      await until(
        () => relabel(api.quiet, { enforce: "restricted" }),
        (answer) => warningsOf(answer).length === 3,
      );
      for (const policy of [
        { enforce: "baseline" },
        { enforce: "restricted", "enforce-version": "v1.7" },
        { warn: "restricted" },
      ]) {
        api.note(JSON.stringify(policy), warningsOf(await relabel(api.quiet, policy)));
      }
    }));
}
