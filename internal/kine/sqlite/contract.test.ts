import { describe } from "vitest";
import { silentLogger } from "../../log/logger.ts";
import { temporaryDirectory } from "../helpers.suite.ts";
import { storeContract } from "../store.suite.ts";
import { openMemoryStore } from "./memory.ts";
import { openSqliteStore } from "./open.ts";

describe("in memory", () => storeContract(openMemoryStore));

describe("on disk", () =>
  storeContract((clock) =>
    openSqliteStore({ directory: temporaryDirectory(), clock, log: silentLogger }, new AbortController().signal),
  ));
