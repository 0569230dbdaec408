import { url } from "node:inspector";
import { pauseImageArchive } from "../../../internal/assets/assets.ts";
import { systemClock } from "../../../internal/clock/clock.ts";
import { silentLogger } from "../../../internal/log/logger.ts";

// An entry point that reports how it finds itself inside the executable.

async function probe(directory: string): Promise<void> {
  process.kill(process.pid, "SIGUSR1");
  const { openSqliteStore } = await import("../../../internal/kine/sqlite/open.ts");
  const options = { directory, clock: systemClock, log: silentLogger };
  await using store = await openSqliteStore(options, new AbortController().signal);
  const { revision } = await store.transact({ success: [{ kind: "put", key: "a", value: await pauseImageArchive() }] });
  console.log(JSON.stringify({ revision, debugger: url(), stack: new Error().stack }));
}

void probe(process.argv[2] ?? "");
