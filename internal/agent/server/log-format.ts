export interface LogFormat {
  sinceMs?: number;
  timestamps?: boolean;
  limitBytes?: number;
}

// A record is `TIME STREAM TAGS TEXT`. The tag P marks a piece of a line that the next record goes on with.
const RECORD_HEAD = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) (?:stdout|stderr) (\S+) /;
const MAX_HEAD_BYTES = 80;
// Runtimes cut lines at 16 KiB or so. Far more than that without a newline is damage, such as a power cut leaves.
const MAX_RECORD_BYTES = 4 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Turns the bytes of a CRI log file into what the container printed. Damaged records are left out. */
export async function* formatLog(chunks: AsyncIterable<Buffer>, format: LogFormat): AsyncGenerator<Buffer> {
  const { sinceMs, timestamps = false } = format;
  let bytesLeft = format.limitBytes ?? Number.POSITIVE_INFINITY;
  let isMidLine = false;
  for await (const records of splitRecords(chunks)) {
    const parts: Buffer[] = [];
    for (const record of records) {
      const [head, second, fraction = "", zone, tags = ""] =
        RECORD_HEAD.exec(record.toString("latin1", 0, MAX_HEAD_BYTES)) ?? [];
      if (head === undefined) continue;
      const time = `${second}.${fraction.padEnd(9, "0")}${zone}`;
      if (sinceMs !== undefined && Date.parse(time) < sinceMs) continue;
      if (timestamps && !isMidLine) parts.push(Buffer.from(`${time} `));
      isMidLine = tags.startsWith("P");
      parts.push(record.subarray(head.length, isMidLine && record.at(-1) === NEWLINE ? -1 : undefined));
    }
    const text = Buffer.concat(parts).subarray(0, bytesLeft);
    bytesLeft -= text.length;
    if (text.length > 0) yield text;
    if (bytesLeft === 0) return;
  }
}

async function* splitRecords(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = rest.length > MAX_RECORD_BYTES ? chunk : Buffer.concat([rest, chunk]);
    const records: Buffer[] = [];
    for (let end = rest.indexOf(NEWLINE); end !== -1; end = rest.indexOf(NEWLINE)) {
      records.push(rest.subarray(0, end + 1));
      rest = rest.subarray(end + 1);
    }
    yield records;
  }
  yield [rest];
}
