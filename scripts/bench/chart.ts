import { median, type Row, renderNumber, type Sample, tabulate } from "./report.ts";
import { TARGETS } from "./targets.ts";

const WIDTH = 760;
const BARS = { left: 300, width: 340, height: 11 };
const ROW_HEIGHT = 31;
const HEADING_HEIGHT = 30;
const STYLE = `text { font: 12px sans-serif; fill: #1f2328 } .value { font-size: 11px } .heading { font-weight: bold }
.a { fill: #0969da } .b { fill: #afb8c1 }`;

/** An SVG with a pair of bars for each measure that has a target. Undefined unless both contenders have them all. */
export function renderChart(samples: readonly Sample[]): string | undefined {
  const { contenders, rows } = tabulate(samples);
  const shown = [...TARGETS.keys()].flatMap((measure) => rows.filter((row) => row.measure === measure));
  const isWhole = ({ series }: Row): boolean => series.filter(({ length }) => length > 0).length === 2;
  if (shown.length < TARGETS.size || !shown.every(isWhole)) return undefined;
  const parts = contenders.map((name, index) => {
    const x = BARS.left + 110 * index;
    return `<rect class="${"ab"[index]}" x="${x}" y="13" width="11" height="11"/>${text(x + 16, 23, name)}`;
  });
  let y = 0;
  for (const [isMoreBetter, group] of Map.groupBy(shown, (row) => row.isMoreBetter === true)) {
    parts.push(text(12, y + 23, isMoreBetter ? "Longer is better" : "Shorter is better", "heading"));
    y += HEADING_HEIGHT + 4;
    for (const row of group) {
      parts.push(renderRow(row, y));
      y += ROW_HEIGHT;
    }
  }
  const size = `width="${WIDTH}" height="${y + 6}"`;
  const frame = `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${y + 6}">`;
  const head = ["<title>The benchmark's medians, proa beside upstream</title>", `<style>${STYLE}</style>`];
  return [frame, ...head, `<rect ${size} rx="6" fill="#fff"/>`, ...parts, "</svg>\n"].join("\n");
}

/** Each pair has a scale of its own. */
function renderRow({ measure, unit, series }: Row, y: number): string {
  const medians = series.map(median);
  const bars = medians.map((value, index) => {
    const width = Math.max(1, Math.round((BARS.width * value) / Math.max(...medians)));
    const top = y + index * (BARS.height + 1);
    const label = `${renderNumber(value)}${unit === "1/s" ? " a second" : unit.startsWith("%") ? unit : ` ${unit}`}`;
    const bar = `<rect class="bar ${"ab"[index]}" x="${BARS.left}" y="${top}" width="${width}" height="${BARS.height}"/>`;
    return bar + text(BARS.left + width + 5, top + 10, label, "value");
  });
  return text(12, y + 16, measure) + bars.join("");
}

function text(x: number, y: number, content: string, style?: string): string {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text${style ? ` class="${style}"` : ""} x="${x}" y="${y}">${escaped}</text>`;
}
