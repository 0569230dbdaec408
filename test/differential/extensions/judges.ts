import { define } from "../custom/setup.ts";
import type { Api } from "../support/api.ts";
import { warningsOf } from "../support/outcome.ts";
import { versionOf } from "./definitions.ts";

/** A judge says what becomes of one field of a new custom resource: its value and what was dropped, or its faults. */

const faultsOf = (pairs) => ({ faults: [...new Set(pairs.map((pair) => pair.join(" ")))].sort() });

export async function judgeBy(api: Api, root) {
  const { at, thing } = await define(api, { versions: [versionOf("v1", root)] });
  return async (field, value) => {
    const answer = await api.post(`${at()}?dryRun=All`, thing("a", { [field]: value }));
    if (answer.status === 400) return "undecodable";
    if (answer.status === 201) {
      const dropped = warningsOf(answer).map((warning) => /"(.*)"/.exec(warning)[1]);
      return { value: answer.json[field], dropped: dropped.sort() };
    }
    return faultsOf(answer.json.details.causes.map((cause) => [cause.field, cause.reason]));
  };
}
