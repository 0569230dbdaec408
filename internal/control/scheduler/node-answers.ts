import type { NodeInfo } from "./cache.ts";

const MAX_QUESTIONS = 4;

/**
 * Remembers what a question gave for each node, until that node or its pods change. The pods of one owner come in a
 * row and each changes one node, so most cycles only look answers up.
 */
export class NodeAnswers<T> {
  readonly #byQuestion = new Map<string, { stamps: number[]; answers: T[] }>();

  /** `ask` must go by the question and the node alone. */
  to(question: string, ask: (node: NodeInfo) => T): (node: NodeInfo) => T {
    const known = this.#byQuestion.get(question) ?? { stamps: [], answers: [] };
    this.#byQuestion.delete(question);
    this.#byQuestion.set(question, known);
    if (this.#byQuestion.size > MAX_QUESTIONS) this.#byQuestion.delete(this.#byQuestion.keys().next().value ?? "");
    const { stamps, answers } = known;
    return (node) => {
      const { slot, stamp } = node.load;
      if (slot === undefined) return ask(node);
      if (stamps[slot] !== stamp) {
        answers[slot] = ask(node);
        stamps[slot] = stamp;
      }
      return answers[slot] as T;
    };
  }
}
