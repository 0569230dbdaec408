import type { Clock } from "../../clock/clock.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";
import type { Connection } from "../sqlite/connection.ts";
import { toFailure } from "../sqlite/failure.ts";
import { LeaseKeeper } from "../sqlite/lease-keeper.ts";
import type { LeaseTimers } from "../sqlite/lease-timers.ts";
import { readLeases } from "../sqlite/leases.ts";
import type { Command, Outcome } from "../sqlite/state-machine.ts";
import { isStoreError } from "../store.ts";
import type { Answer, LeaderCall } from "./calls.ts";
import { encode } from "./codec.ts";
import { type Plan, planJoin, planRemoval, type Survey } from "./core/membership.ts";
import type { Membership } from "./core/types.ts";
import { ELECTION_MS } from "./limits.ts";
import type { Replica } from "./replica.ts";

const SURVEY_MS = ELECTION_MS / 2;

export interface DutiesParts {
  replica: Replica;
  connection: Connection;
  /** The one that times leases. */
  clock: Clock;
  log: Logger;
}

/** What a member does beside Raft while it leads: it times the leases, and changes the membership. */
export class LeaderDuties {
  readonly #parts: DutiesParts;
  readonly #changes = new Turns();
  #leases: { term: number; keeper: LeaseKeeper } | undefined;

  constructor(parts: DutiesParts) {
    this.#parts = parts;
  }

  /** A new leader gives each lease its full time, once it has applied all that its predecessors committed. */
  observe(outcomes: Outcome[]): void {
    const { replica, connection, clock, log } = this.#parts;
    const term = replica.node.leader?.term;
    // A fault of the database can hide a grant's outcome.
    const isUnsure = outcomes.some((each) => each.kind === "failed" && each.failure.code === "Unavailable");
    if (this.#leases?.term !== term || isUnsure) this.stop();
    if (this.#leases !== undefined) this.#leases.keeper.observe(outcomes);
    else if (term === replica.applied.term) {
      // A later leader may renew the lease, so the verdict must not reach it.
      const submit = (command: Command): Promise<Outcome> => replica.submit(encode(command), term);
      this.#leases = { term, keeper: new LeaseKeeper({ clock, log, submit }, readLeases(connection)) };
    }
  }

  stop(): void {
    this.#leases?.keeper.stop();
    this.#leases = undefined;
  }

  async serve(call: LeaderCall): Promise<Answer> {
    if (this.#parts.replica.node.leader === undefined) return { kind: "wait" };
    try {
      switch (call.kind) {
        case "renew":
          return await this.#withLeases((timers) => timers.renew(call.id));
        case "leaseStatus":
          return await this.#withLeases((timers) => timers.status(call.id));
        case "leases":
          return await this.#withLeases((timers) => timers.ids());
        case "join":
          return await this.#change((membership, survey) => planJoin(membership, call.applicant, survey));
        case "remove":
          return await this.#change((membership, survey) => planRemoval(membership, call.name, survey));
      }
    } catch (error) {
      return isStoreError(error, "Unavailable") ? { kind: "wait" } : { kind: "failed", failure: toFailure(error) };
    }
  }

  /** A leader that has been deposed without knowing it must promise no time. */
  async #withLeases(use: (timers: LeaseTimers) => unknown): Promise<Answer> {
    const { replica } = this.#parts;
    await replica.catchUp();
    const leases = this.#leases;
    if (leases === undefined || leases.term !== replica.node.leader?.term) return { kind: "wait" };
    return { kind: "done", result: use(leases.keeper.timers) };
  }

  /** Takes one step of a plan, on fresh word from the members. The caller asks again for the next. */
  async #change(plan: (membership: Membership, survey: Survey) => Plan): Promise<Answer> {
    const { replica, log } = this.#parts;
    const { node } = replica;
    const { leader } = node;
    const busy: Answer = { kind: "wait", reason: "a change of the store's members is under way" };
    if (leader === undefined || !leader.mayChangeMembers) return busy;
    return this.#changes.take(async () => {
      const survey = leader.startSurvey();
      replica.wake();
      await replica.until(() => survey().caughtUp.size === node.log.membership.members.length, SURVEY_MS);
      if (node.leader !== leader || !leader.mayChangeMembers) return busy;
      const next = plan(node.log.membership, survey());
      if (next.kind === "done") await replica.catchUp();
      if (next.kind !== "change" && next.kind !== "handOver") return next;
      if (next.kind === "handOver") leader.handOver();
      else {
        leader.changeMembers(next.membership);
        const members = next.membership.members.map(({ name, isLearner }) => (isLearner ? `${name} (learner)` : name));
        log.info("changing the store's members", { members: members.join(", ") });
      }
      replica.wake();
      return busy;
    });
  }
}
