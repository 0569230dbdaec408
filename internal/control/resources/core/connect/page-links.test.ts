import { deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MAX_PAGE_BYTES, relocateLinks } from "./page-links.ts";

const LINK = '<a href="/a">';

async function pass(body, headers = {}, status = 200) {
  const all = { "content-type": "text/html; charset=utf-8", "content-length": Buffer.byteLength(body), ...headers };
  const response = await relocateLinks(new Response(body, { status, headers: all }), (link) => `@${link}`);
  return { bytes: Buffer.from(await response.arrayBuffer()), headers: Object.fromEntries(response.headers) };
}

// Each page is given as it should come out, with "@" before each link.
test.for([
  '<p>é</p>\r\n<a class="x" href="@/a?b=c&amp;d">/e</a>',
  "<IMG alt='a > <a href=/b>' SRC = '@/a'/><form action=@/b method=post><input disabled formaction=@/c>",
  '<!-- <a href="/a"> --><a data-href="/b" href="@/c"><my-link href="/d">',
  '<script src="@/a">write(\'<a href="/b">\')</SCRIPT><textarea><a href="/c"></textarea><a href="@/d">',
  '1 < 2 href="/a" <a href="@/unclosed',
  "",
])("links are changed, and nothing else: %s", async (page) => {
  expect(String((await pass(page.replaceAll("@", ""))).bytes)).toBe(page);
});

test.for([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
])("a page in %s comes out plain, without its old length", async ([encoding, compress]) => {
  const { bytes, headers } = await pass(compress(LINK), { "content-encoding": encoding });
  expect([String(bytes), Object.keys(headers)]).toEqual(['<a href="@/a">', ["content-type"]]);
});

test.for([
  ["another type", LINK, { "content-type": "text/plain" }],
  ["part of a page", LINK, {}, 206],
  ["an unknown encoding", LINK, { "content-encoding": "br" }],
  ["a broken encoding", LINK, { "content-encoding": "gzip" }],
  ["a page past the limit", LINK.padEnd(MAX_PAGE_BYTES + 1), {}],
  ["one that unpacks past it", gzipSync(LINK.padEnd(MAX_PAGE_BYTES + 1)), { "content-encoding": "gzip" }],
])("%s passes as it is", async ([, body, headers, status]) => {
  const passed = await pass(body, headers, status);
  expect(passed.bytes.equals(Buffer.from(body))).toBe(true);
  expect(passed.headers).toMatchObject({ ...headers, "content-length": String(body.length) });
});

test.for(["<a ", "<!--", "<a b='", " ", "<script>", "/"])("a page of nothing but %j is read quickly", async (part) => {
  const page = `<a b${part.repeat(100_000)}`;
  expect(String((await pass(page)).bytes) === page).toBe(true);
});
