import { type Clock, sleep } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Failure, fromFailure } from "../sqlite/failure.ts";
import { type LeaseId, StoreError } from "../store.ts";
import type { Applicant } from "./core/membership.ts";
import type { MemberId } from "./core/types.ts";
import { ELECTION_MS, REQUEST_MS, TICK_MS } from "./limits.ts";
import { noQuorumError, type Replica } from "./replica.ts";

/** What only the leader can answer. Each is harmless to repeat. */
export type LeaderCall =
  | { kind: "renew" | "leaseStatus"; id: LeaseId }
  | { kind: "leases" }
  | { kind: "join"; applicant: Applicant }
  | { kind: "remove"; name: string };

export type Answer =
  | { kind: "done"; result?: unknown }
  | { kind: "failed"; failure: Failure }
  | { kind: "refuse"; problem: string; fix: string }
  /** Ask again. Without a reason, the member that was asked does not lead. */
  | { kind: "wait"; reason?: string };

export type CallFrame =
  { kind: "call"; serial: string; call: LeaderCall } | { kind: "answer"; serial: string; answer: Answer };

export interface CallsParts {
  replica: Replica;
  clock: Clock;
  send: (to: MemberId, frame: CallFrame) => void;
  /** Answers as the leader, and never rejects. */
  serve: (call: LeaderCall) => Promise<Answer>;
}

/** Takes calls to whichever member leads. */
export class Calls {
  readonly #parts: CallsParts;
  readonly #answers = new Map<string, Answer | undefined>();

  constructor(parts: CallsParts) {
    this.#parts = parts;
  }

  /** Asks until the answer is final. It is "wait" only once the time is up. */
  async ask(call: LeaderCall): Promise<Answer> {
    const { replica, clock } = this.#parts;
    const deadlineMs = clock.monotonicMs() + REQUEST_MS;
    for (;;) {
      await replica.until(() => replica.node.leaderId !== undefined, deadlineMs - clock.monotonicMs());
      const answer = await this.#askOnce(call);
      if (answer.kind !== "wait" || clock.monotonicMs() >= deadlineMs) return answer;
      await sleep(clock, TICK_MS / 4, replica.signal);
    }
  }

  receive(from: MemberId, frame: CallFrame): void {
    const { replica, send, serve } = this.#parts;
    const { serial } = frame;
    if (frame.kind === "call") void serve(frame.call).then((answer) => send(from, { kind: "answer", serial, answer }));
    else if (this.#answers.has(serial)) {
      this.#answers.set(serial, frame.answer);
      replica.wake();
    }
  }

  async #askOnce(call: LeaderCall): Promise<Answer> {
    const { replica, send, serve } = this.#parts;
    const { leaderId } = replica.node;
    if (leaderId === undefined || leaderId === replica.id) return serve(call);
    const serial = crypto.randomUUID();
    this.#answers.set(serial, undefined);
    try {
      send(leaderId, { kind: "call", serial, call });
      const isOver = (): boolean => this.#answers.get(serial) !== undefined || replica.node.leaderId !== leaderId;
      await replica.until(isOver, 2.5 * ELECTION_MS);
      return this.#answers.get(serial) ?? { kind: "wait" };
    } finally {
      this.#answers.delete(serial);
    }
  }
}

export function resultOf<Result>(answer: Answer): Result {
  switch (answer.kind) {
    case "done":
      return answer.result as Result;
    case "failed":
      throw fromFailure(answer.failure);
    case "refuse":
      throw new OperatorError(answer.problem, { fix: answer.fix });
    case "wait":
      throw answer.reason === undefined ? noQuorumError() : new StoreError("Unavailable", answer.reason);
  }
}
