import { expect, test } from "vitest";
import { planTaints } from "./taints.ts";

const taint = (name, effect = "NoSchedule") => ({ key: `node.kubernetes.io/${name}`, effect });

test.each([
  ["a node that has not reported stays not ready", {}, [taint("not-ready")], undefined],
  ["a ready node loses the taint", { Ready: "True" }, [taint("not-ready")], []],
  ["a silent node is unreachable", { Ready: "Unknown" }, [taint("not-ready")], [taint("unreachable")]],
  ["other effects are left alone", { Ready: "True" }, [taint("not-ready", "NoExecute")], undefined],
  ["pressure taints", { Ready: "True", PIDPressure: "True" }, [], [taint("pid-pressure")]],
])("%s", (_name, states, taints, expected) => {
  const conditions = Object.entries(states).map(([type, status]) => ({ type, status }));
  const planned = planTaints({ spec: { taints }, status: { conditions } }, "now");
  expect(planned?.map(({ key, effect }) => ({ key, effect }))).toEqual(expected);
});
