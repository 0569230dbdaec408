import { crashesAfter, isEnding, isOutdated, restartInMs, restartsAfter } from "./restarts.ts";
import {
  isAlive,
  type Member,
  membersOf,
  type PodState,
  type Run,
  readySandbox,
  runsOf,
  type Sandbox,
} from "./state.ts";

export interface PodPlan {
  /** The attempt of a sandbox to make. */
  createSandbox?: number;
  /** In order: one starts at a time, since a postStart hook holds back the containers after it. */
  start: Start[];
  stop: Stop[];
  stopSandboxes: Sandbox[];
  /** How long until a back-off ends. */
  wakeInMs?: number;
  /** The pod has ended, and nothing of it runs. */
  finished: boolean;
}

export interface Start {
  member: Member;
  sandbox: Sandbox;
  attempt: number;
  crashes: number;
}

export interface Stop {
  run: Run;
  why: "ending" | "lost" | "outdated" | "resized" | "liveness" | "startup";
}

// The latest run gives the container's state, and the one before it `lastState` and `logs --previous`.
const KEPT_RUNS = 2;
const NOTHING: PodPlan = { start: [], stop: [], stopSandboxes: [], finished: false };

export function planPod(state: PodState): PodPlan {
  if (isEnding(state)) return planEnd(state);
  const sandbox = readySandbox(state);
  const lost = state.runs.filter((run) => isAlive(run) && (run.state === "unknown" || run.sandboxId !== sandbox?.id));
  if (lost.length > 0) return { ...NOTHING, stop: lost.map((run) => ({ run, why: "lost" })) };
  const stopSandboxes = state.sandboxes.filter((other) => other !== sandbox && other.state !== "stopped");
  if (stopSandboxes.length > 0) return { ...NOTHING, stopSandboxes };
  if (sandbox === undefined) return { ...NOTHING, createSandbox: (state.sandboxes[0]?.attempt ?? -1) + 1 };
  return planContainers(state, sandbox);
}

/** What the runtime holds that nobody can ask about any more. */
export function planPruning(state: PodState): { runs: Run[]; sandboxes: Sandbox[] } {
  const kept = new Set(
    membersOf(state.pod).flatMap(({ container }) => runsOf(state, container.name).slice(0, KEPT_RUNS)),
  );
  const inUse = (sandbox: Sandbox): boolean =>
    state.runs.some((run) => run.sandboxId === sandbox.id && run.state !== "created");
  return {
    runs: state.runs.filter((run) => run.state === "exited" && run.sandboxId !== undefined && !kept.has(run)),
    sandboxes: state.sandboxes.slice(1).filter((sandbox) => sandbox.state === "stopped" && !inUse(sandbox)),
  };
}

// Sidecars serve the other containers, so they stop last, and in the reverse of their order.
export function planEnd(state: PodState): PodPlan {
  const alive = state.runs.filter(isAlive);
  const sidecars = membersOf(state.pod)
    .filter(({ role }) => role === "sidecar")
    .flatMap(({ container }) => alive.filter(({ name }) => name === container.name));
  const others = alive.filter((run) => !sidecars.includes(run));
  const next = others.length > 0 ? others : sidecars.slice(-1);
  if (next.length > 0) return { ...NOTHING, stop: next.map((run) => ({ run, why: "ending" })) };
  const stopSandboxes = state.sandboxes.filter((sandbox) => sandbox.state !== "stopped");
  return { ...NOTHING, stopSandboxes, finished: stopSandboxes.length === 0 };
}

function planContainers(state: PodState, sandbox: Sandbox): PodPlan {
  const plan: PodPlan = { ...NOTHING, start: [], stop: [] };
  for (const member of dueMembers(state, sandbox)) {
    const [latest] = runsOf(state, member.container.name);
    if (latest === undefined) {
      plan.start.push({ member, sandbox, attempt: 0, crashes: 0 });
    } else if (latest.state === "running") {
      const why = isOutdated(member, latest)
        ? "outdated"
        : latest.resize === "restart"
          ? "resized"
          : latest.health?.failed;
      if (why !== undefined) plan.stop.push({ run: latest, why });
    } else if (restartsAfter(state, member, latest) || (member.role === "init" && latest.sandboxId !== sandbox.id)) {
      const delayMs = restartInMs(state, member, latest);
      if (delayMs > 0) plan.wakeInMs = Math.min(delayMs, plan.wakeInMs ?? delayMs);
      else
        plan.start.push({ member, sandbox, attempt: latest.attempt + 1, crashes: crashesAfter(state, member, latest) });
    }
  }
  return plan;
}

/** The containers whose turn has come. Each sandbox goes through the init containers once, and never back. */
function dueMembers(state: PodState, sandbox: Sandbox): Member[] {
  const members = membersOf(state.pod);
  const runHere = ({ container }: Member): Run | undefined =>
    runsOf(state, container.name).find(({ sandboxId }) => sandboxId === sandbox.id);
  const reached = members.findLastIndex((member) => member.role !== "ephemeral" && runHere(member) !== undefined);
  const blocker = members.findIndex(
    (member, index) =>
      index >= reached && ["init", "sidecar"].includes(member.role) && !letsNextStart(member, runHere(member)),
  );
  return members.filter(
    ({ role }, index) =>
      role === "ephemeral" || (role === "init" ? index === blocker : blocker < 0 || index <= blocker),
  );
}

/** For an init container or a sidecar. */
export function letsNextStart({ role }: Member, run: Run | undefined): boolean {
  if (role === "sidecar") return run?.state === "running" && run.health?.started === true;
  return run?.exit?.code === 0 && !run.replaced;
}
