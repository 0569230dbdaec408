import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { POD_TEMPLATES } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { templateOf } from "../support/containers.ts";

const NAMES = Array.from({ length: 100 }, (_, index) => `template-${String(index).padStart(3, "0")}`);
// A server compacts every five minutes, up to where it stood the time before.
const COMPACTED_WITHIN_MS = 11 * 60_000;

async function createTemplates(t) {
  for (let from = 0; from < NAMES.length; from += 10) {
    const batch = NAMES.slice(from, from + 10);
    await Promise.all(batch.map((name) => t.create(POD_TEMPLATES, name, { template: templateOf() })));
  }
}

function readPage(t, limit, token = "") {
  return t.send("GET", `${t.path(POD_TEMPLATES)}?${new URLSearchParams({ limit, continue: token })}`);
}

/** Follows a list to its end, from the item at `from`, and returns the one version that all its pages have. */
async function expectPages(t, limit, from = 0, firstToken = "") {
  const versions = new Set();
  let token = firstToken;
  for (let start = from; start < NAMES.length; start += limit) {
    const { items, metadata } = (await readPage(t, limit, token)).json();
    expect(items.map((item) => item.metadata.name)).toEqual(NAMES.slice(start, start + limit));
    expect(metadata.remainingItemCount).toBe(NAMES.length - start - items.length || undefined);
    versions.add(metadata.resourceVersion);
    token = metadata.continue;
    // Moves the store on, which the later pages must not show.
    await t.patch(POD_TEMPLATES, NAMES[0], { metadata: { annotations: { page: `${limit}-${start}` } } });
  }
  expect(token).toBeUndefined();
  expect(versions.size).toBe(1);
  return [...versions][0];
}

conforms("b87fcb", "a list comes in counted pages of one version, or whole", async (t) => {
  await createTemplates(t);
  for (const limit of [17, 50, NAMES.length + 1]) await expectPages(t, limit);
  const { items, metadata } = (await t.send("GET", t.path(POD_TEMPLATES))).json();
  expect(items.map((item) => item.metadata.name)).toEqual(NAMES);
  expect(metadata).toEqual({ resourceVersion: expect.any(String) });
});

conforms.slowly("e82e66", "a list whose version was compacted away goes on from its last key", async (t) => {
  await createTemplates(t);
  const first = (await readPage(t, 10)).json();
  expect(first.items).toHaveLength(10);
  expect(first.metadata.remainingItemCount).toBe(90);
  // The newest version is never compacted.
  await t.patch(POD_TEMPLATES, NAMES[0], { metadata: { labels: { changed: "yes" } } });

  const deadlineMs = performance.now() + COMPACTED_WITHIN_MS;
  let answer = await readPage(t, 10, first.metadata.continue);
  while (answer.status === 200 && performance.now() < deadlineMs) {
    expect(answer.json().metadata.resourceVersion).toBe(first.metadata.resourceVersion);
    await setTimeout(5000);
    answer = await readPage(t, 10, first.metadata.continue);
  }
  const refusal = answer.json();
  expect(refusal).toMatchObject({ code: 410, reason: "Expired", metadata: { continue: expect.stringMatching(/./) } });
  expect(await expectPages(t, 10, 10, refusal.metadata.continue)).not.toBe(first.metadata.resourceVersion);
});
