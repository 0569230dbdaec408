import { expect, test } from "vitest";
import { parseManifest } from "./parse.ts";

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  text: |\n    é\n`;
const json = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { text: "é\n" } });
const CLEAN = `${map("a")}---\n${map("b")}`;
const pretty = (value) => JSON.stringify(value, null, "\t");
const parse = (content) => parseManifest(Buffer.from(content));

test.each([
  ["a clean file", CLEAN],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["files joined with their marks", `\ufeff${map("a")}---\n\ufeff${map("b")}`],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["empty documents", `# head\n---\n---\n\n${map("a")}--- # two\n# none\n---\nnull\n---\n{}\n---\n${map("b")}---`],
  ["a directive and end marks", `%YAML 1.1\n---\n${map("a")}...\n---\n${map("b")}...\n`],
  ["a List", pretty({ apiVersion: "v1", kind: "List", items: [json("a"), json("b")] })],
  [
    "a typed list",
    pretty({
      apiVersion: "v1",
      kind: "ConfigMapList",
      items: ["a", "b"].map((it) => ({ ...json(it), kind: undefined })),
    }),
  ],
  ["a JSON array", pretty([json("a"), json("b")])],
  ["JSON objects in a row", `${pretty(json("a"))}\n${JSON.stringify(json("b"))}\n`],
  ["JSON after separators", `--- ${JSON.stringify(json("a"))}\n---\n${pretty(json("b"))}`],
  ["a repeated inner key", CLEAN.replace("  name: a", "  name: z\n  name: a")],
])("%s gives the same objects", async (_name, content) => {
  expect((await parse(content)).map(({ body }) => body)).toEqual([json("a"), json("b")]);
});

test("scalars are read as kubectl reads them, and each object knows its line", async () => {
  const objects = await parse(`${map("a")}---\n\n# note\n${map("b")}spec: {mode: 0644, sure: yes}\n`);
  expect(objects).toMatchObject([{ line: 1 }, { line: 11, body: { spec: { mode: 420, sure: true } } }]);
});

test.each([
  ["bad indentation", `${map("a")}---\n${map("b").replace("data:\n  text", "data: 1\n  text")}`, /^line 14: /],
  ["a lost separator", map("a") + map("b"), /^line 8: apiVersion is given twice: put a line of ---/],
  ["no name", `${map("a")}---\napiVersion: v1\nkind: Secret\n`, /^line 9: this object has no metadata.name/],
  ["a number as a name", map("123"), /^line 1: metadata.name must be text: put it in quotes/],
  ["an error page", "404: Not Found", /^line 1: this object has no kind/],
  ["plain text", "\nhello", /^line 2: this is no object/],
  ["cut JSON", pretty(json("a")).slice(0, 60), /^line \d: /],
  ["a code fence", `\`\`\`yaml\n${map("a")}`, /^line \d: .*remove the lines of ```/],
  ["a no-break space", map("a").replace("kind: ", "kind:\u00a0"), /^line \d: .*no-break space/],
  ["a comment of JavaScript", `// note\n${pretty(json("a"))}`, /^line \d: .*only # starts a comment/],
  ["Latin-1", Buffer.from(map("a"), "latin1"), /^line 7: this is not UTF-8/],
])("%s is refused with its line", async (_name, content, message) => {
  await expect(parse(content)).rejects.toThrow(message);
});
