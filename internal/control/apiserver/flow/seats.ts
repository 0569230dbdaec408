import type { PriorityLevelConfiguration, QueuingConfiguration } from "../../../api/generated/flowcontrol-v1.ts";
import { QueueSet, type Waiter } from "./queue-set.ts";

export interface LevelLimits {
  isExempt: boolean;
  nominal: number;
  lendable: number;
  borrowable: number;
  /** The most that one request takes. */
  maxRequestSeats: number;
  /** Without it, what cannot start at once is refused. */
  queuing: QueuingConfiguration | undefined;
}

export interface Level {
  name: string;
  uid: string;
  limits: LevelLimits;
  seatsInUse: number;
  running: number;
  queues: QueueSet;
}

const MAX_REQUEST_SEATS = 10;

/** The server's seats, shared out among the priority levels. A level may borrow what others lend and are not using. */
export class Seats {
  readonly #total: number;
  #levels = new Map<string, Level>();

  constructor(total: number) {
    this.#total = total;
  }

  get levels(): ReadonlyMap<string, Level> {
    return this.#levels;
  }

  configure(configurations: readonly PriorityLevelConfiguration[]): void {
    const allShares = configurations.reduce((sum, it) => sum + sharesOf(it), 0);
    const former = this.#levels;
    this.#levels = new Map(
      configurations.map((configuration) => {
        const { name, uid } = configuration.metadata;
        const limits = limitsOf(configuration, Math.ceil((this.#total * sharesOf(configuration)) / (allShares || 1)));
        const level = former.get(name) ?? { name, uid, limits, seatsInUse: 0, running: 0, queues: new QueueSet() };
        return [name, Object.assign(level, { uid, limits })];
      }),
    );
    for (const level of former.values()) this.startWaiting(level);
  }

  hasRoom(level: Level, seats: number): boolean {
    const { isExempt, nominal, borrowable } = level.limits;
    const wanted = level.seatsInUse + seats;
    if (isExempt || level.running === 0 || wanted <= nominal) return true;
    return wanted <= nominal + borrowable && wanted - nominal <= this.#onOffer(level);
  }

  take(level: Level, seats: number): void {
    level.seatsInUse += seats;
    level.running++;
  }

  release(level: Level, waiter: Waiter, ranMs: number): void {
    level.seatsInUse -= waiter.seats;
    level.running--;
    level.queues.remove(waiter, ranMs);
    // Its own level may have been deleted since, and others may have been waiting to borrow.
    this.startWaiting(level);
    for (const other of this.#levels.values()) this.startWaiting(other);
  }

  startWaiting(level: Level): void {
    for (let next = level.queues.peek(); next && this.hasRoom(level, next.seats); next = level.queues.peek()) {
      level.queues.markStarted(next);
      this.take(level, next.seats);
      next.start();
    }
  }

  /** What the others lend, less what they have borrowed. */
  #onOffer(borrower: Level): number {
    let seats = 0;
    for (const level of this.#levels.values()) {
      if (level === borrower) continue;
      const unused = level.limits.nominal - level.seatsInUse;
      seats += Math.min(level.limits.lendable, level.limits.isExempt ? Math.max(0, unused) : unused);
    }
    return seats;
  }
}

function sharesOf({ spec }: PriorityLevelConfiguration): number {
  return (spec.limited ?? spec.exempt)?.nominalConcurrencyShares ?? 0;
}

function limitsOf({ spec }: PriorityLevelConfiguration, nominal: number): LevelLimits {
  const percent = (value: number): number => Math.round((nominal * value) / 100);
  const { borrowingLimitPercent, limitResponse } = spec.limited ?? {};
  const queuing = limitResponse?.queuing;
  const ofHand = Math.floor(nominal / (queuing?.handSize ?? 1));
  return {
    isExempt: spec.limited === undefined,
    nominal,
    lendable: percent((spec.limited ?? spec.exempt)?.lendablePercent ?? 0),
    borrowable: borrowingLimitPercent === undefined ? Infinity : percent(borrowingLimitPercent),
    maxRequestSeats: Math.max(1, Math.min(MAX_REQUEST_SEATS, Math.ceil(nominal * 0.15), ofHand)),
    queuing,
  };
}
