import type { ContainerStateWaiting, Pod } from "../../../api/generated/core-v1.ts";
import { sleep } from "../../../clock/clock.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { PodVolumes } from "../../volumes/pod-volumes.ts";
import { unsupportedContainerFields, unsupportedFields } from "../spec/unsupported.ts";
import type { PodContext } from "./context.ts";
import type { PodPlan, Start } from "./plan.ts";
import { createSandbox, startContainer } from "./start.ts";
import { type Member, membersOf, type PodState, type Run } from "./state.ts";
import { Setback, type Tasks } from "./tasks.ts";

/** The keys of the tasks that this runs begin with these. */
export const STARTING = "start/";
export const VOLUMES = "volumes";

// How long a failed pull shows as such, before it shows as a back-off.
const PULL_ERROR_SHOWN_MS = 3000;
const MIN_SANDBOX_LIFE_MS = 5000;
const EVENT_REASONS = new Map([
  ["ErrImageNeverPull", "ErrImageNeverPull"],
  ["WaitingForDevice", "WaitingForDevice"],
  ["InvalidImageName", "InspectFailed"],
  ["ImageInspectError", "InspectFailed"],
]);

/** Brings a pod up, one thing at a time: its volumes, its sandbox, then each container. It remembers what failed. */
export class PodStarter {
  readonly #context: PodContext;
  readonly #tasks: Tasks;
  readonly #onRuntimeChange: () => void;
  readonly #volumes: PodVolumes;
  readonly #failures = new Map<string, { waiting: ContainerStateWaiting; image?: string; atMs: number }>();
  #volumesAreSetUp = false;
  #volumesAreStale = true;
  #lastSandboxMs = Number.NEGATIVE_INFINITY;
  #underWay: Start | undefined;

  constructor(context: PodContext, tasks: Tasks, onRuntimeChange: () => void) {
    this.#context = context;
    this.#tasks = tasks;
    this.#onRuntimeChange = onRuntimeChange;
    this.#volumes = new PodVolumes({ ...context, allocatable: context.host.allocatable });
  }

  /** Something that the pod refers to has changed, so its volumes may be old, and what failed may now work. */
  onSourceChange(): void {
    this.#volumesAreStale = true;
    this.#tasks.hurry(VOLUMES);
  }

  /** Until its postStart hook has ended, a container does not count as running. */
  isUnderWay({ name, attempt }: Run): boolean {
    return this.#underWay?.member.container.name === name && this.#underWay.attempt === attempt;
  }

  failures(pod: Pod): Map<string, ContainerStateWaiting> {
    const nowMs = this.#context.clock.monotonicMs();
    const current = new Map<string, ContainerStateWaiting>();
    for (const {
      container: { name, image },
    } of membersOf(pod)) {
      const failure = this.#failures.get(name);
      if (failure === undefined || failure.image !== image) continue;
      const { waiting, atMs } = failure;
      const isBackingOff = waiting.reason === "ErrImagePull" && nowMs - atMs >= PULL_ERROR_SHOWN_MS;
      const message = `Back-off pulling image "${image}": ErrImagePull: ${waiting.message}`;
      current.set(name, isBackingOff ? { reason: "ImagePullBackOff", message } : waiting);
    }
    return current;
  }

  /** How long until a token is due, or a failure's wording changes. */
  wakeInMs(): number {
    const nowMs = this.#context.clock.monotonicMs();
    const pulls = [...this.#failures.values()].filter(({ waiting }) => waiting.reason === "ErrImagePull");
    const delays = [this.#volumes.refreshInMs(), ...pulls.map(({ atMs }) => atMs + PULL_ERROR_SHOWN_MS - nowMs)];
    return Math.min(...delays.filter((delayMs) => delayMs > 0));
  }

  /** `state.pod` must have its addresses in its status. */
  apply(state: PodState, plan: PodPlan): void {
    const { pod } = state;
    if (plan.createSandbox !== undefined && this.#refuses(membersOf(pod), unsupportedFields(pod))) return;
    const isRunning = state.sandboxes[0]?.state === "ready";
    if (plan.createSandbox !== undefined || isRunning) this.#syncVolumes(pod, isRunning);
    if (plan.createSandbox !== undefined) this.#createSandbox(state, plan.createSandbox);
    for (const start of plan.start) {
      if (!this.#tasks.isRunning(STARTING)) this.#startContainer(state, start);
    }
  }

  #syncVolumes(pod: Pod, isRunning: boolean): void {
    if (!this.#volumesAreStale && this.#volumes.refreshInMs() > 0) return;
    this.#tasks.run(VOLUMES, async (signal) => {
      this.#volumesAreStale = false;
      try {
        await this.#volumes.sync(pod, { isRunning }, signal);
        this.#volumesAreSetUp = true;
      } catch (error) {
        this.#volumesAreStale = true;
        signal.throwIfAborted();
        this.#context.report("Warning", "FailedMount", messageOf(error));
        throw new Setback("FailedMount", messageOf(error));
      }
    });
  }

  #createSandbox(state: PodState, attempt: number): void {
    const { clock, report, node } = this.#context;
    if (!this.#volumesAreSetUp || !(state.pod.spec.hostNetwork || node.isNetworkReady)) return;
    this.#tasks.run(`${STARTING}sandbox`, async (signal) => {
      // A sandbox that dies as soon as it is made must not be made again in a tight loop.
      const pauseMs = this.#lastSandboxMs + MIN_SANDBOX_LIFE_MS - clock.monotonicMs();
      if (pauseMs > 0) await sleep(clock, pauseMs, signal);
      if (attempt > 0) report("Normal", "SandboxChanged", "The pod's sandbox has died, and is made again");
      try {
        await createSandbox(this.#context, state, attempt, signal);
        this.#lastSandboxMs = clock.monotonicMs();
      } catch (error) {
        if (error instanceof Setback && !signal.aborted) report("Warning", error.reason, error.message);
        throw error;
      } finally {
        this.#onRuntimeChange();
      }
    });
  }

  #startContainer(state: PodState, start: Start): void {
    const { member } = start;
    const { name, image } = member.container;
    // An ephemeral container was not there when the pod was checked and its volumes were set up.
    if (member.role === "ephemeral") {
      if (this.#refuses([member], unsupportedContainerFields(member))) return;
      if (this.#volumesAreStale || this.#tasks.isRunning(VOLUMES)) return;
    }
    if (!this.#volumes.arePlaced(state.pod)) return;
    // With the image in the key, a corrected image does not wait out the wrong one's back-off.
    this.#tasks.run(`${STARTING}container/${name}/${image}`, async (signal) => {
      this.#underWay = start;
      try {
        await startContainer(this.#context, state, { ...start, volumes: this.#volumes }, signal);
        this.#failures.delete(name);
      } catch (error) {
        if (!(error instanceof Setback) || signal.aborted) throw error;
        this.#context.report("Warning", EVENT_REASONS.get(error.reason) ?? "Failed", error.message, member);
        // The runtime keeps a start that failed as a run, whose exit tells why and which has its own back-off.
        if (error.reason === "RunContainerError") this.#failures.delete(name);
        else this.#fail(member, { reason: error.reason, message: error.message });
        throw error;
      } finally {
        this.#underWay = undefined;
        this.#onRuntimeChange();
      }
    });
  }

  #refuses(members: Member[], fields: string[]): boolean {
    if (fields.length === 0) return false;
    const waiting = { reason: "Unsupported", message: `proa does not support ${fields.join(", ")}` };
    const untold = members.filter(({ container: { name, image } }) => {
      const failure = this.#failures.get(name);
      return failure?.waiting.message !== waiting.message || failure.image !== image;
    });
    for (const member of untold) this.#fail(member, waiting);
    if (untold.length > 0) {
      this.#context.report("Warning", waiting.reason, waiting.message);
      this.#onRuntimeChange();
    }
    return true;
  }

  #fail({ container: { name, image } }: Member, waiting: ContainerStateWaiting): void {
    this.#failures.set(name, { waiting, image, atMs: this.#context.clock.monotonicMs() });
  }
}
