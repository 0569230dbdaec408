import { join } from "node:path";
import { issuePeerTls } from "../../../internal/kine/raft/peer-tls.suite.ts";
import type { Host } from "../../../internal/sandbox/host.ts";
import type { StartedProgram } from "../../../internal/sandbox/test-host.ts";
import { waitFor } from "../../../internal/sandbox/wait.ts";

const PROGRAM = join(import.meta.dirname, "member-program.ts");
const CONFIG = "/etc/member.json";
const PORT = 2379;

/** One run of member-program.ts after another, on one host. */
export class HostedMember {
  readonly host: Host;
  program: StartedProgram | undefined;

  constructor(host: Host) {
    this.host = host;
  }

  async launch(): Promise<void> {
    this.program = await this.host.start(process.execPath, [PROGRAM, CONFIG], { logName: "member" });
  }

  async request(path: string, body: object, signal: AbortSignal): Promise<Response> {
    const url = `http://127.0.0.1:${await this.host.forward(PORT)}/${path}`;
    const response = await fetch(url, { method: "POST", body: JSON.stringify(body), signal });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  async call<Result>(path: string, body: object = {}, timeoutMs = 10_000): Promise<Result> {
    return (await (await this.request(path, body, AbortSignal.timeout(timeoutMs))).json()) as Result;
  }

  async untilServing(): Promise<void> {
    const isServing = async (): Promise<boolean> => {
      if (this.program?.isRunning === false) throw new Error(`${this.host.name} stopped:\n${this.program.log()}`);
      return (await this.call("get", { key: "k" }).catch(() => undefined)) !== undefined;
    };
    await waitFor(`${this.host.name} to serve`, isServing, { timeoutMs: 120_000, intervalMs: 50 });
  }
}

/** A Raft store with a member on each host. The first leads. */
export async function startMembers(hosts: Host[]): Promise<HostedMember[]> {
  const tls = await issuePeerTls(hosts.map(({ address }) => address));
  const peerUrls = hosts.map(({ address }) => `https://${address}:2380`);
  return Promise.all(
    hosts.map(async (host, place) => {
      const start = place === 0 ? { kind: "init" } : { kind: "join", peerUrls };
      await host.writeFile(
        CONFIG,
        JSON.stringify({ name: host.name, peerUrl: peerUrls[place], tls, start, port: PORT }),
      );
      const member = new HostedMember(host);
      await member.launch();
      await member.untilServing();
      return member;
    }),
  );
}
