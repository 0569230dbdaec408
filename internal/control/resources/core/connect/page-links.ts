import { promisify } from "node:util";
import { inflateRaw, unzip } from "node:zlib";

/** A page is held whole while its links are changed. A larger one passes as it is. */
export const MAX_PAGE_BYTES = 8 * 1024 * 1024;

const LINK_ATTRIBUTES = new Set(
  "action background cite classid codebase data formaction href icon longdesc manifest poster profile src usemap".split(
    " ",
  ),
);
// What these hold is text, though it may look like tags.
const TEXT_ELEMENTS = new Set(["script", "style", "textarea", "title", "xmp"]);

type Relocate = (link: string) => string;

/** The answer with each link passed through `relocate`, if it is a whole HTML page. All else keeps its bytes. */
export async function relocateLinks(response: Response, relocate: Relocate): Promise<Response> {
  const { status, body } = response;
  const headers = new Headers(response.headers);
  if (body === null || status === 206 || !/^text\/html\s*(;|$)/i.test(headers.get("content-type") ?? ""))
    return response;
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body.values({ preventCancel: true })) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_PAGE_BYTES) break;
  }
  const page = length > MAX_PAGE_BYTES ? undefined : await decompress(Buffer.concat(chunks), headers);
  if (page === undefined) return new Response(ReadableStream.from(resume(chunks, body)), { status, headers });
  for (const name of ["content-length", "content-encoding"]) headers.delete(name);
  // Latin-1 has a character for each byte, so the page's own charset does not matter.
  return new Response(ReadableStream.from(relocated(page.toString("latin1"), relocate)), { status, headers });
}

async function* resume(read: Uint8Array[], rest: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* read;
  yield* rest;
}

/** Undefined for an encoding that is unknown or broken, or that holds too much. */
async function decompress(bytes: Buffer, headers: Headers): Promise<Buffer | undefined> {
  const encoding = headers.get("content-encoding")?.toLowerCase() ?? "identity";
  if (encoding === "identity") return bytes;
  if (encoding !== "gzip" && encoding !== "deflate") return undefined;
  const limit = { maxOutputLength: MAX_PAGE_BYTES };
  // Servers send deflate both with zlib's header and without.
  return await promisify(unzip)(bytes, limit)
    .catch(() => promisify(inflateRaw)(bytes, limit))
    .catch(() => undefined);
}

// In pieces, since longer links can make a page many times its size.
async function* relocated(page: string, relocate: Relocate): AsyncGenerator<Buffer> {
  let [piece, copied] = ["", 0];
  for (const [start, end] of linksOf(page)) {
    piece += page.slice(copied, start) + relocate(page.slice(start, end));
    copied = end;
    if (piece.length < 64 * 1024) continue;
    yield Buffer.from(piece, "latin1");
    piece = "";
  }
  yield Buffer.from(piece + page.slice(copied), "latin1");
}

/** Where each link starts and ends. */
function* linksOf(page: string): Generator<[number, number]> {
  const opening = /<!--|<([a-z][^\s/>]*)/gi;
  const attribute = /[\s/]*([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?/dy;
  const skipTo = (closing: RegExp): void => {
    closing.lastIndex = opening.lastIndex;
    opening.lastIndex = closing.exec(page)?.index ?? page.length;
  };
  for (let tag = opening.exec(page); tag !== null; tag = opening.exec(page)) {
    const element = tag[1]?.toLowerCase();
    if (element === undefined) {
      skipTo(/-->/g);
      continue;
    }
    attribute.lastIndex = opening.lastIndex;
    for (let found = attribute.exec(page); found !== null; found = attribute.exec(page)) {
      opening.lastIndex = attribute.lastIndex;
      const value = found.indices?.slice(2).find((range) => range !== undefined);
      // A custom element gives its attributes its own meanings.
      if (value && LINK_ATTRIBUTES.has(found[1]?.toLowerCase() ?? "") && !element.includes("-")) yield value;
    }
    if (TEXT_ELEMENTS.has(element)) skipTo(new RegExp(`</${element}`, "gi"));
  }
}
