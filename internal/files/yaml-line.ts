import { EVENT_ID, type Event, getScalarValue, parseEvents } from "js-yaml";
import { withMends } from "./yaml.ts";

interface Level {
  isMapping: boolean;
  /** How many of the keys lead here. Negative off their path. */
  depth: number;
  count: number;
  key: string;
}

/**
 * The line of what these keys and list indexes lead to, or of the nearest thing above it that is written out. Of
 * several documents that have it, the last counts.
 */
export function lineOfKeys(written: string, keys: readonly string[]): number {
  return withMends(written, (text) => {
    const levels: Level[] = [];
    let best = { depth: 0, offset: 0 };
    for (const event of parseEvents(text, {})) {
      if (event.type === EVENT_ID.POP) levels.pop();
      if (event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) continue;
      const level = levels.at(-1);
      let depth = 0;
      if (level !== undefined) {
        const isNamed = !level.isMapping || level.count % 2 === 0;
        if (!level.isMapping) level.key = String(level.count);
        else if (isNamed) level.key = event.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : "";
        level.count++;
        depth = level.depth >= 0 && keys[level.depth] === level.key ? level.depth + 1 : -1;
        if (isNamed && depth >= best.depth && startOf(event) >= 0) best = { depth, offset: startOf(event) };
      }
      const isMapping = event.type === EVENT_ID.MAPPING;
      if (isMapping || event.type === EVENT_ID.SEQUENCE) levels.push({ isMapping, depth, count: 0, key: "" });
    }
    return text.slice(0, best.offset).split(/\r\n?|\n/).length;
  });
}

function startOf(event: Event): number {
  if ("valueStart" in event) return event.valueStart;
  if ("start" in event) return event.start;
  return "anchorStart" in event ? event.anchorStart : -1;
}
