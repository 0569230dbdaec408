import { expect, test } from "vitest";
import { formatLog } from "./log-format.ts";

const LOG = [
  "2026-01-01T00:00:00.5Z stdout F one\n",
  "\0\0\0\0 what a power cut left\n",
  "2026-01-01T00:00:01Z stderr P tw\n",
  "2026-01-01T00:00:01.1Z stderr F é\n",
  "2026-01-01T02:00:02.123456789+02:00 stdout F \n",
  "2026-01-01T00:00:03Z stdout F unfinished",
].join("");

test.each([
  { format: {}, text: "one\ntwé\n\nunfinished" },
  { format: { limitBytes: 5 }, text: "one\nt" },
  { format: { sinceMs: Date.parse("2026-01-01T00:00:02Z") }, text: "\nunfinished" },
  {
    format: { timestamps: true, limitBytes: 108 },
    text: "2026-01-01T00:00:00.500000000Z one\n2026-01-01T00:00:01.000000000Z twé\n2026-01-01T02:00:02.123456789+02:00 \n",
  },
])("$format, however the file is cut into chunks", async ({ format, text }) => {
  const bytes = Buffer.from(LOG);
  for (const chunks of [[bytes], [...bytes].map((byte) => Buffer.of(byte))]) {
    expect(Buffer.concat(await Array.fromAsync(formatLog(chunks, format))).toString()).toBe(text);
  }
});
