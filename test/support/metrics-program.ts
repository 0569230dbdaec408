// Stands in for the metrics APIs behind upstream's aggregator: metrics-program.ts ANSWERS_FILE CERT KEY PORT
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { answerKey } from "./metrics-answers.ts";

const [answersPath, cert, key, port] = process.argv.slice(2);
const NOT_FOUND = { kind: "Status", apiVersion: "v1", status: "Failure", reason: "NotFound", code: 404 };

createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "https://localhost");
  const groupVersion = /^\/apis\/([^/]+\/v1beta1)$/.exec(pathname)?.[1];
  const resources = [{ name: "stand-in", singularName: "", namespaced: true, kind: "Value", verbs: ["get"] }];
  const answer = groupVersion
    ? { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources }
    : JSON.parse(readFileSync(answersPath, "utf8"))[answerKey(pathname, Object.fromEntries(searchParams))];
  response.writeHead(answer ? 200 : 404, { "content-type": "application/json" });
  response.end(JSON.stringify(answer ?? NOT_FOUND));
}).listen(Number(port), "127.0.0.1");
