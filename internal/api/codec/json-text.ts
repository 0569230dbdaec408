import { messageOf } from "../../errors/inspect.ts";
import { parseJson } from "../json.ts";
import { DecodeError, MAX_NESTING, type Parsed, tooDeepError } from "./decode-error.ts";

const MAX_COMPLAINTS = 100;
// Each of many fields can have a path as long as the text.
const MAX_PATH_CHARACTERS = 4 * 1024 * 1024;

/** Parses JSON from a client: it bounds the nesting, keeps int64 exact, and notes repeated keys, of which the last holds. */
export function readJson(text: string): Parsed {
  try {
    const complaints = repeatedFields(text);
    return { value: parseJson(text), complaints, json: text };
  } catch (cause) {
    throw cause instanceof DecodeError ? cause : new DecodeError(`json parse error: ${messageOf(cause)}`, { cause });
  }
}

/** Puts complaints of unknown and duplicate fields in the order of those fields in the text, as clients expect. */
export function inTextOrder(text: string, complaints: readonly string[]): string[] {
  const left = new Set(complaints);
  const ordered: string[] = [];
  let characters = 0;
  forEachKey(text, (open, isRepeated) => {
    if (left.size === 0 || characters > MAX_PATH_CHARACTERS) return;
    const complaint = complaintAt(open, isRepeated ? "duplicate" : "unknown");
    characters += complaint.length;
    if (left.delete(complaint)) ordered.push(complaint);
  });
  return [...ordered, ...left];
}

function repeatedFields(text: string): string[] {
  const complaints = new Set<string>();
  let characters = 0;
  forEachKey(text, (open, isRepeated) => {
    if (!isRepeated || complaints.size >= MAX_COMPLAINTS || characters > MAX_PATH_CHARACTERS) return;
    const complaint = complaintAt(open, "duplicate");
    characters += complaint.length;
    complaints.add(complaint);
  });
  return [...complaints];
}

/** An open object, with its keys so far and the last of them, or an open list, with its current index. */
type Level = { keys: Set<string>; at: string; expectsKey: boolean } | { keys?: undefined; at: number };

function forEachKey(text: string, visit: (open: readonly Level[], isRepeated: boolean) => void): void {
  const open: Level[] = [];
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    const level = open.at(-1);
    if (char === '"') {
      const start = index;
      index = closingQuote(text, start);
      if (level?.keys === undefined || !level.expectsKey) continue;
      const raw = text.slice(start + 1, index);
      level.at = raw.includes("\\") ? String(JSON.parse(`"${raw}"`)) : raw;
      level.expectsKey = false;
      visit(open, level.keys.has(level.at));
      level.keys.add(level.at);
    } else if (char === "{" || char === "[") {
      if (open.length >= MAX_NESTING) throw tooDeepError();
      open.push(char === "{" ? { keys: new Set(), at: "", expectsKey: true } : { at: 0 });
    } else if (char === "}" || char === "]") {
      open.pop();
    } else if (char === "," && level !== undefined) {
      if (level.keys === undefined) level.at++;
      else level.expectsKey = true;
    }
  }
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function complaintAt(open: readonly Level[], fault: "duplicate" | "unknown"): string {
  return `${fault} field ${JSON.stringify(formatPath(open.map(({ at }) => at)))}`;
}

/** Such as `spec.containers[0].name`. */
export function formatPath(steps: readonly (string | number)[]): string {
  return steps
    .map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`))
    .join("");
}
