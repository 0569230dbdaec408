import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

// An admission webhook. The path names one of these behaviours.

const refuse = (status) => ({ allowed: false, status });
const add = (path, value) => ({ patchType: "JSONPatch", patch: btoa(JSON.stringify([{ op: "add", path, value }])) });

const BEHAVIOURS = {
  refuse: ({ operation, kind, subResource = "" }) =>
    refuse({ message: `no ${operation} ${kind.kind} ${subResource}`.trim() }),
  /** Obeys the object's `verdict`, in its data or labels. A refusal may come with a reason in place of a message. */
  judge({ operation, object, oldObject }) {
    const { data, metadata } = object ?? oldObject;
    const verdict = data?.verdict ?? metadata.labels?.verdict;
    if (verdict === "hang") return new Promise(() => {});
    if (verdict === "keep" && operation === "DELETE") return refuse({ reason: "it is to be kept" });
    return verdict === "bad" && operation !== "DELETE" ? refuse({ reason: "it is bad" }) : {};
  },
  slow: () => setTimeout(5000, {}),
  first: ({ object }) => (object.data?.start ? add("/data/first", "yes") : {}),
  second: ({ object }) => (object.data?.first ? add("/data/second", "yes") : {}),
  version: ({ object }) => add("/data/seen", object.apiVersion.split("/")[1]),
  label: () => add("/metadata/labels/mutated", "yes"),
  prepare: ({ object }) => add("/spec/initContainers", [{ name: "added", image: object.spec.containers[0].image }]),
};

createServer({ cert: readFileSync("/tls/tls.crt"), key: readFileSync("/tls/tls.key") }, async (call, answer) => {
  const { apiVersion, kind, request } = await json(call).catch(() => ({}));
  if (request === undefined) return void answer.destroy();
  const response = { uid: request.uid, allowed: true, ...(await BEHAVIOURS[call.url.split(/[/?]/)[1]](request)) };
  answer.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ apiVersion, kind, response }));
}).listen(Number(process.argv[1]));
