import { hash } from "node:crypto";
import type { QueuingConfiguration } from "../../../api/generated/flowcontrol-v1.ts";

export interface Waiter {
  seats: number;
  start(): void;
}

interface Queue {
  index: number;
  waiting: Set<Waiter>;
  running: number;
  /** The seat-milliseconds that it has had. The queue with the least goes next. */
  served: number;
}

// Charged when a request starts, and put right when it ends.
const GUESSED_MS = 3;

/** The queues of one priority level. It keeps no time and no seats: its owner says when there is room. */
export class QueueSet {
  /** Only those that hold or run something. */
  readonly #queues = new Map<number, Queue>();
  readonly #queueOf = new Map<Waiter, Queue>();

  get waitingCount(): number {
    return this.#queues.values().reduce((sum, { waiting }) => sum + waiting.size, 0);
  }

  /** Joins the shortest queue of the flow's hand, unless that is full. So one heavy flow fills only its own few. */
  add(waiter: Waiter, flow: string, { queues, handSize, queueLengthLimit }: QueuingConfiguration): boolean {
    const lengthOf = (index: number): number => this.#queues.get(index)?.waiting.size ?? 0;
    const index = dealHand(flow, queues, handSize).reduce((best, next) =>
      lengthOf(next) < lengthOf(best) ? next : best,
    );
    if (lengthOf(index) >= queueLengthLimit) return false;
    const queue = this.#queues.get(index) ?? { index, waiting: new Set<Waiter>(), running: 0, served: 0 };
    // Time spent with nothing to ask for earns no credit.
    if (queue.waiting.size === 0) queue.served = Math.max(queue.served, this.#mostDeserving()?.served ?? 0);
    queue.waiting.add(waiter);
    this.#queues.set(index, queue);
    this.#queueOf.set(waiter, queue);
    return true;
  }

  peek(): Waiter | undefined {
    return this.#mostDeserving()?.waiting.values().next().value;
  }

  markStarted(waiter: Waiter): void {
    const queue = this.#queueOf.get(waiter);
    if (!queue?.waiting.delete(waiter)) return;
    queue.running++;
    queue.served += waiter.seats * GUESSED_MS;
  }

  /** For one that has ended, or has given up waiting. */
  remove(waiter: Waiter, ranMs = 0): void {
    const queue = this.#queueOf.get(waiter);
    if (queue === undefined) return;
    this.#queueOf.delete(waiter);
    if (!queue.waiting.delete(waiter)) {
      queue.running--;
      queue.served += waiter.seats * (ranMs - GUESSED_MS);
    }
    if (queue.running + queue.waiting.size === 0) this.#queues.delete(queue.index);
  }

  #mostDeserving(): Queue | undefined {
    let best: Queue | undefined;
    // Of equals the newest wins, so that a flow which has just come is served first.
    for (const queue of this.#queues.values()) {
      if (queue.waiting.size > 0 && queue.served <= (best?.served ?? Infinity)) best = queue;
    }
    return best;
  }
}

/** The same flow always gets the same queues, and two flows seldom get all the same. */
export function dealHand(flow: string, queues: number, handSize: number): number[] {
  let entropy = BigInt(`0x${hash("sha256", flow)}`);
  const hand: number[] = [];
  for (let left = queues; hand.length < handSize && left > 0; left--) {
    let card = Number(entropy % BigInt(left));
    entropy /= BigInt(left);
    for (const taken of hand.toSorted((a, b) => a - b)) if (card >= taken) card++;
    hand.push(card);
  }
  return hand;
}
