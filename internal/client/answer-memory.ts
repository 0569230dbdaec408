import { hash } from "node:crypto";
import type { Clock } from "../clock/clock.ts";

const MAX_REMEMBERED = 4096;

/** Remembers another server's answers for a while, but not its failures. Only a hash of each question is kept. */
export class AnswerMemory<Answer> {
  readonly #clock: Clock;
  readonly #ttlMsOf: (answer: Answer) => number;
  readonly #answers = new Map<string, { answer: Answer; untilMs: number }>();

  constructor(clock: Clock, ttlMsOf: (answer: Answer) => number) {
    this.#clock = clock;
    this.#ttlMsOf = ttlMsOf;
  }

  async recall(question: string, ask: () => Promise<Answer>): Promise<Answer> {
    const key = hash("sha256", question, "base64");
    const known = this.#answers.get(key);
    if (known !== undefined && known.untilMs > this.#clock.monotonicMs()) return known.answer;
    const answer = await ask();
    this.#answers.delete(key);
    this.#answers.set(key, { answer, untilMs: this.#clock.monotonicMs() + this.#ttlMsOf(answer) });
    const [oldest] = this.#answers.keys();
    if (this.#answers.size > MAX_REMEMBERED && oldest !== undefined) this.#answers.delete(oldest);
    return answer;
  }
}
