import { describe } from "vitest";
import { clientContract } from "../integration/client.suite.ts";
import { httpClients } from "../support/http-clients.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair();

describe.for(["upstream", "proa"])("the Client on %s's API server", (name) =>
  clientContract(() => httpClients(pair.servers[name])),
);
