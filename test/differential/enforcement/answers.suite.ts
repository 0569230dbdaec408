import { test } from "vitest";
import { attempt, installWebhooks, MUTATING, NEW_CONFIG_MAPS, newConfigMap, VALIDATING, webhookOf } from "./setup.ts";

const denying = (status) => ({ response: { allowed: false, status } });
const ADD = [{ op: "add", path: "/data/b", value: "2" }];
const withPatch = (text, patchType = "JSONPatch") => ({ response: { patch: btoa(text), patchType } });

const ANSWERS = {
  allows: {},
  "denies without a word": denying(undefined),
  "denies with a message": denying({ message: "not today" }),
  "denies with a reason": denying({ reason: "TooLate" }),
  "denies with a code": denying({ code: 403, reason: "Forbidden", message: "no" }),
  "denies with a code of success": denying({ code: 200, status: "Success", message: "no" }),
  "denies with a server's code": denying({ code: 503, message: "later" }),
  "denies with causes": denying({
    code: 422,
    reason: "Invalid",
    message: "two\nlines",
    details: { name: "x", kind: "Y", causes: [{ reason: "FieldValueRequired", field: "spec.a", message: "need" }] },
  }),
  "allows with a status": { response: { status: { code: 403, message: "ignored" } } },
  "says nothing of allowing": { response: { allowed: null } },
  warns: { response: { warnings: ["one", 'a "quoted" \\ word', "one", "", "größer"] } },
  "warns and denies": { response: { allowed: false, warnings: ["careful"] } },
  annotates: { response: { auditAnnotations: { a: "b", "not a key": "c" } } },
  "adds unknown fields": { response: { more: 1 }, review: { more: 2 } },
  "answers in plain text": { headers: { "content-type": "text/plain" } },
  "answers 201": { status: 201 },
  "answers 404": { status: 404, text: "404 page not found" },
  "answers 500 with a review": { status: 500 },
  "answers nothing": { text: "" },
  "answers no JSON": { text: "<html>" },
  "answers a list": { text: "[]" },
  "leaves out the response": { review: { response: null } },
  "gives another uid": { response: { uid: "other" } },
  "leaves out its kind": { review: { kind: null, apiVersion: null } },
  "allows in words": { response: { allowed: "true" } },
  "warns with a number": { response: { warnings: [1] } },
  "hangs up": { fault: "hang-up" },
  "stops halfway": { fault: "cut-short" },
  patches: { patch: ADD },
  "patches and denies": { patch: ADD, response: { allowed: false } },
  "patches nothing": { patch: [] },
  "leaves out the patch's type": withPatch(JSON.stringify(ADD), null),
  "gives a type alone": { response: { patchType: "JSONPatch" } },
  "gives an unknown type": withPatch(JSON.stringify(ADD), "MergePatch"),
  "gives no base64": { response: { patch: JSON.stringify(ADD), patchType: "JSONPatch" } },
  "gives a patch that is no list": withPatch("{}"),
  "gives a patch that misses": { patch: [{ op: "remove", path: "/data/none" }] },
};

const SETTINGS = {
  strict: {},
  lenient: { failurePolicy: "Ignore" },
  beta: { admissionReviewVersions: ["v1beta1"] },
};

export function answersSuite(pair) {
  test.for([MUTATING, VALIDATING])("of a $kind's webhook", (resource) =>
    pair.agree(async (api) => {
      const { entry } = await webhookOf(api);
      const entries = Object.entries(SETTINGS).map(([name, more]) =>
        entry(name, NEW_CONFIG_MAPS, { ...more, objectSelector: { matchLabels: { to: name } } }),
      );
      await using _webhooks = await installWebhooks(api, resource, entries);
      for (const to of Object.keys(SETTINGS)) {
        for (const [label, behaviour] of Object.entries(ANSWERS)) {
          await attempt(api, `${to}: ${label}`, newConfigMap(api, { to }), { behaviours: { [to]: behaviour } });
        }
      }
    }),
  );
}
