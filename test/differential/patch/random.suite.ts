import { expect, test } from "vitest";
import { isRecord } from "../../../internal/api/json.ts";
import { fullRun } from "../../support/full-run.ts";
import { drawing, metadataOf, RANDOM_KINDS } from "./random-objects.ts";
import { apply, whole } from "./samples.ts";

const FIRST_SEED = Number(process.env.PROA_TEST_SEED ?? 1);
const SEQUENCES = fullRun ? 60 : 4;
const STEPS = 25;
const SHOWN_SEQUENCES = 4;
const MERGE_KEYS = ["name", "type", "uid", "containerPort", "port"];

export function randomSuite(pair) {
  test.for(Object.keys(RANDOM_KINDS))("several managers write a %s", { timeout: 1_800_000 }, async (kind) => {
    const failures = [];
    const codes = new Set();
    for (let seed = FIRST_SEED; seed < FIRST_SEED + SEQUENCES && failures.length < SHOWN_SEQUENCES; seed++) {
      const { steps, disagreements } = await pair.compare((api) => runSequence(api, RANDOM_KINDS[kind], drawing(seed)));
      for (const { outcome } of steps) codes.add(outcome.code);
      // All that follows the first disagreement comes of it.
      if (disagreements.length > 0) failures.push(`seed ${seed}: ${disagreements[0]}`);
    }
    if (failures.length > 0) expect.fail(failures.join("\n"));
    expect([...codes]).toEqual(expect.arrayContaining([200, 201, 409]));
  });
}

export async function runSequence(api, { versions, parts }, draw) {
  const name = api.namespace;
  for (let step = 0; step < STEPS; step++) {
    const [resource, contentOf] = draw.pick(...versions);
    const part = draw.maybe(...parts);
    const target = part === undefined ? name : `${name}/${part}`;
    // A write to scale always changes it: see the difference on one that does not.
    const content =
      part === "scale"
        ? { apiVersion: "autoscaling/v1", kind: "Scale", spec: { replicas: 10 + step } }
        : { metadata: metadataOf(draw), ...contentOf(draw, api.namespace) };
    // Few enough updaters that none are folded, which goes by the clock.
    const path = api.path(resource, `${target}?fieldManager=${draw.pick("a", "u")}`);
    const options = { label: `step ${step}`, mask };
    const action = draw.pick(
      "apply",
      "apply",
      "apply",
      "force",
      "force",
      "put",
      "merge",
      "strategic",
      "strategic",
      "json",
    );
    if (action === "apply" || action === "force") {
      await apply(api, resource, target, `${draw.pick("a", "b", "c")}&force=${action === "force"}`, content, options);
    } else if (action === "put") {
      await api.put(path, whole(resource, name, content), options);
    } else if (action === "json" && part !== "scale") {
      await api.patch(path, "json", [operationOn(JSON.parse(JSON.stringify(content)), draw)], options);
    } else {
      await api.patch(
        path,
        action === "strategic" ? action : "merge",
        withRemovals(content, draw, action === "strategic"),
        {
          ...options,
          label: `step ${step}, ${action}`,
        },
      );
    }
    if (part === "scale" || versions.length > 1) await api.get(api.path(draw.pick(...versions)[0], name), options);
  }
}

// Upstream may try a write on a stale copy first, and keeps the warnings of that try.
function mask(outcome) {
  outcome.warnings = [];
}

function operationOn(content, draw) {
  let [path, value] = ["", content];
  while (typeof value === "object" && Object.keys(value).length > 0 && (path === "" || draw.below(4) > 0)) {
    const key = draw.pick(...Object.keys(value));
    // An account's nameless secret is a known difference, after which the two would not meet again.
    if (key === "name") break;
    [path, value] = [`${path}/${key}`, value[key]];
  }
  return { op: draw.pick("add", "remove", "replace"), path, value };
}

/** Turns some of what is unset into null, and adds the directives of a strategic merge. */
function withRemovals(value, draw, isStrategic) {
  const rarely = () => draw.below(6) === 0;
  if (Array.isArray(value)) return value.map((item) => withRemovals(item, draw, isStrategic));
  if (!isRecord(value)) return value === undefined && rarely() ? null : value;
  const patch = {};
  for (const [key, given] of Object.entries(value)) {
    const child = withRemovals(given, draw, isStrategic);
    patch[key] = child;
    if (!isStrategic || !Array.isArray(child) || child.length === 0) continue;
    const mergeKey = MERGE_KEYS.findLast((name) => child[0][name] !== undefined);
    if (key === "finalizers" && child.length > 1 && rarely())
      patch["$deleteFromPrimitiveList/finalizers"] = [child.pop()];
    if (mergeKey === undefined || ["metrics", "imagePullSecrets"].includes(key)) continue;
    if (draw.below(3) === 0) patch[`$setElementOrder/${key}`] = child.map((item) => ({ [mergeKey]: item[mergeKey] }));
    const twist = draw.below(7);
    if (twist === 0) child.push({ [mergeKey]: child.pop()[mergeKey], $patch: "delete" });
    if (twist === 1 && child.length > 1) child.shift();
    if (twist === 2) child.unshift({ $patch: "replace" });
  }
  return patch;
}
