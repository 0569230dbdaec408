import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { messageOf } from "../../errors/inspect.ts";
import { StrayCatcher } from "../strays.ts";
import type { OpenArchive } from "./nodes.ts";
import { kubeconfigPathOf } from "./records.ts";
import { Sandbox } from "./sandbox.ts";
import type { SandboxSpec } from "./spec.ts";

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** How long an interrupted command has to end. */
const GRACE_MS = 5000;

/** Makes a sandbox, runs the command beside it, removes both, and gives the exit code as a shell would. */
export async function runInSandbox(spec: SandboxSpec, command: string[], openArchive: OpenArchive): Promise<number> {
  const starting = new AbortController();
  let child: ChildProcess | undefined;
  for (const name of INTERRUPTS) {
    process.on(name, () => (child === undefined ? starting.abort(name) : passOn(child, name)));
  }
  try {
    await using sandbox = await Sandbox.open(spec, openArchive, starting.signal);
    child = startCommand(sandbox, command);
    const [code, signal] = await once(child, "exit");
    const exitCode: number = code ?? exitCodeOf(signal);
    // The command's failure is the one that the job must see.
    if (exitCode !== 0)
      await sandbox.saveLogs().catch((error: unknown) => process.stderr.write(`${messageOf(error)}\n`));
    return exitCode;
  } catch (error) {
    if (starting.signal.aborted) return exitCodeOf(starting.signal.reason);
    throw error;
  }
}

function passOn(child: ChildProcess, signal: NodeJS.Signals): void {
  // A terminal has sent it to the command as well, which may well go on, as a debugger does.
  if (signal === "SIGINT" && isatty(0)) return;
  child.kill(signal);
  setTimeout(() => child.kill("SIGKILL"), GRACE_MS).unref();
}

function startCommand({ record, caller }: Sandbox, command: string[]): ChildProcess {
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    KUBECONFIG: kubeconfigPathOf(record.name),
    PROA_SANDBOX: record.name,
  };
  const identity: string[] = [];
  if (caller !== undefined) {
    const { uid, gid, account } = caller;
    identity.push(`--reuid=${uid}`, `--regid=${gid}`, account === undefined ? "--clear-groups" : "--init-groups");
    for (const name of ["SUDO_UID", "SUDO_GID", "SUDO_USER", "SUDO_COMMAND"]) delete env[name];
    if (account !== undefined) Object.assign(env, { HOME: account.home, USER: account.name, LOGNAME: account.name });
  }
  const enclosed = new StrayCatcher(record.networkId).enclose([
    "/usr/bin/setpriv",
    ...identity,
    "--pdeathsig=KILL",
    "--",
    ...command,
  ]);
  return spawn(...enclosed, { env, stdio: "inherit" });
}

function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
