import { findViolation } from "../linearizable.suite.ts";
import { isVoter, planJoin, planRemoval } from "./membership.ts";
import { demand, Safety } from "./safety.suite.ts";
import { SimulatedMember } from "./simulated-member.suite.ts";

const STEPS_PER_TICK = 4;
const STORM_TICKS = 150;
const CALM_TICKS = 400;
const NAMES = ["a", "b", "c", "d", "e"];
const FAULTS = [
  "crash",
  "crash",
  "partition",
  "partition",
  "heal",
  "pause",
  "slowDisk",
  "handOver",
  "reshape",
  "reshape",
];

/** Runs a cluster through faults drawn from the seed, then lets it recover. Throws if anything is amiss. */
export function simulate(RaftNode, seed) {
  const world = new World(RaftNode, seed);
  try {
    world.storm();
    world.recover();
    const writes = world.safety.committed.filter(({ entry }) => entry.command !== undefined);
    const changes = writes.map(({ entry: { command } }, index) => ({ ...command, revision: index + 1 }));
    const violation = findViolation(world.calls, changes);
    demand(violation === undefined, `linearizability: ${violation}`);
  } catch (cause) {
    throw new Error(`seed ${seed}: ${cause.message}`, { cause });
  }
  const answered = world.calls.filter(({ revision }) => revision !== undefined).length;
  const reshapes = world.safety.committed.filter(({ entry }) => entry.membership !== undefined).length;
  return { ...world.counts, answered, reshapes, terms: world.leader().node.term };
}

class World {
  safety = new Safety();
  calls = [];
  counts = { crashes: 0, snapshots: 0 };
  #members = new Map();
  /** Links that carry nothing, each in one direction. */
  #cuts = new Set();
  #agenda = [];
  #step = 0;
  #stamps = 0;
  #state;

  constructor(RaftNode, seed) {
    this.RaftNode = RaftNode;
    this.#state = Math.imul(seed, 0x9e3779b1);
    const pick = (...choices) => this.pick(choices);
    // Each seed has its own mix, since some bugs need a calm network and others a wild one.
    this.weather = {
      loss: pick(0, 0.02, 0.15),
      repeats: pick(0, 0.05),
      strays: pick(0, 0.03),
      networkDelay: pick(1, 2, 5),
      diskDelay: pick(1, 3, 8),
      faults: pick(0.05, 0.15, 0.35),
      ambushes: pick(0, 0, 0.5),
      load: pick(0.2, 0.9),
      truncation: pick(0, 0.1, 0.4),
    };
    const sizes = { batchBytes: pick(1, 1000), windowBytes: pick(600, 5000), tailBytes: pick(0, 2000) };
    this.limits = { electionTicks: 4, requestTicks: 25, backlogBytes: pick(3000, 1e6), ...sizes };
    const members = NAMES.slice(0, pick(1, 2, 3, 3, 3, 4, 5, 5)).map((name) => peerOf(name, name));
    const membership = { clusterId: "cluster", members, removed: [] };
    const state = { index: 1, term: 1, membership, revision: 0, values: {} };
    for (const { id } of members) this.#members.set(id, new SimulatedMember(this, id, id, state));
  }

  random = () => {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  below = (bound) => Math.floor(this.random() * bound);
  chance = (odds) => this.random() < odds;
  pick = (choices) => choices[this.below(choices.length)];
  stamp = () => ++this.#stamps;

  after(delay, work) {
    this.#agenda[this.#step + delay] ??= [];
    this.#agenda[this.#step + delay].push(work);
  }

  send(message) {
    const { loss, repeats, strays, networkDelay } = this.weather;
    if (this.chance(loss)) return;
    const delay = 1 + this.below(this.chance(strays) ? 80 : networkDelay);
    this.carry(message.from, message.to, delay, (member) => member.act((node) => node.receive(message)));
    if (this.chance(repeats)) this.send(message);
  }

  carry(from, to, delay, deliver) {
    if (this.#cuts.size > 0 && this.#cuts.has(`${from}>${to}`)) return;
    const arrive = () => {
      const member = this.#members.get(to);
      if (member?.isPaused) this.after(1 + this.below(4), arrive);
      else if (member !== undefined) deliver(member);
    };
    this.after(delay, arrive);
  }

  leader() {
    const leaders = [...this.#members.values()].filter(({ node }) => node?.leader !== undefined);
    return leaders.sort((a, b) => b.node.term - a.node.term)[0];
  }

  /** The hardest moments to lose a leader in are its first, and just after its first commit. */
  ambush(member) {
    if (this.weather.isCalm || !this.chance(this.weather.ambushes)) return;
    this.partition(member);
    if (this.chance(0.3)) this.after(1, () => this.crash(member));
  }

  storm() {
    for (let tick = 0; tick < STORM_TICKS; tick++) {
      if (this.chance(this.weather.faults)) this[this.pick(FAULTS)](this.#victim());
      if (this.chance(this.weather.load)) this.#call(this.#anyone(), this.pick(["put", "get"]));
      this.#tick();
    }
  }

  /** Once the faults end, every member must come to serve a write and a read. */
  recover() {
    this.weather = { ...this.weather, loss: 0, strays: 0, networkDelay: 1, diskDelay: 1, isCalm: true };
    this.heal();
    for (const member of this.#members.values()) {
      Object.assign(member, { isPaused: false, isSlow: false });
      if (member.node === undefined) member.start();
    }
    const tries = new Map();
    for (let tick = 0; tick < CALM_TICKS; tick++) {
      this.#tick();
      const members = this.leader()?.node.log.membership.members.map(({ id }) => this.#members.get(id));
      const isServed = (member) => tries.get(member)?.calls.every(({ revision }) => revision !== undefined);
      if (members?.every(isServed)) return;
      for (const member of members ?? []) {
        if (isServed(member) || tick < (tries.get(member)?.tick ?? -Infinity) + 20) continue;
        tries.set(member, { tick, calls: [this.#call(member, "put"), this.#call(member, "get")] });
      }
    }
    demand(false, "liveness: the cluster did not recover");
  }

  crash(victim) {
    for (const member of this.chance(0.15) ? this.#members.values() : [victim]) {
      if (member.node === undefined) continue;
      this.counts.crashes++;
      member.crash();
      this.after(1 + this.below(this.pick([3, 60])), () => member.node ?? member.start());
    }
  }

  partition(victim) {
    this.heal();
    const ids = [...this.#members.keys()];
    const side = ids.filter((id) => id === victim.id || this.chance(0.2));
    const [isPartial, isOneWay] = [this.chance(0.2), this.chance(0.2)];
    for (const inside of side) {
      for (const outside of ids.filter((id) => !side.includes(id) && !(isPartial && this.chance(0.5)))) {
        const links = [`${inside}>${outside}`, `${outside}>${inside}`];
        for (const link of isOneWay ? [this.pick(links)] : links) this.#cuts.add(link);
      }
    }
  }

  heal() {
    this.#cuts.clear();
  }

  pause(victim) {
    victim.isPaused = true;
    this.after(this.below(60) + 1, () => {
      victim.isPaused = false;
      this.#call(victim, "get");
    });
  }

  slowDisk(victim) {
    victim.isSlow = true;
    this.after(this.below(100) + 1, () => Object.assign(victim, { isSlow: false }));
  }

  handOver(victim) {
    victim.act((node) => node.leader?.handOver());
  }

  /** Removes a member, or has a new disk join, perhaps under the name of a member that is down. */
  reshape() {
    const name = this.pick(NAMES);
    if (this.chance(0.4)) return this.#pursue((membership, survey) => planRemoval(membership, name, survey));
    const id = `${name}${this.stamp()}`;
    this.#members.set(id, new SimulatedMember(this, id, name));
    this.#pursue((membership, survey) => planJoin(membership, peerOf(id, name), survey));
  }

  #pursue(plan, tries = 12) {
    const member = this.pick([...this.#members.values()].filter(({ node }) => node?.leader !== undefined));
    const leader = member?.node.leader;
    const survey = leader?.startSurvey();
    this.after(2 + this.below(10), () => {
      if (this.weather.isCalm) return;
      const next = leader && member.node?.leader === leader ? plan(member.node.log.membership, survey()) : {};
      if (next.kind === "change") member.act(() => leader.changeMembers(next.membership));
      if (next.kind === "handOver") this.handOver(member);
      if (tries > 1 && next.kind !== "refuse" && next.kind !== "done") this.#pursue(plan, tries - 1);
    });
  }

  #tick() {
    for (const member of this.#members.values()) {
      if (this.chance(0.95)) this.after(this.below(STEPS_PER_TICK), () => member.isPaused || member.act(tickNode));
    }
    for (let count = 0; count < STEPS_PER_TICK; count++, this.#step++) {
      for (const work of this.#agenda[this.#step] ?? []) work();
      this.#agenda[this.#step] = undefined;
    }
  }

  #call(member, kind) {
    const startedAt = this.stamp();
    const call = { kind, key: this.pick(["x", "y"]), value: kind === "put" ? startedAt : undefined, startedAt };
    this.calls.push(call);
    member.call(call);
    return call;
  }

  #anyone() {
    const all = [...this.#members.values()];
    const voters = all.filter(({ id, state }) => isVoter(state.membership, id));
    return this.pick(voters.length > 0 && this.chance(0.9) ? voters : all);
  }

  #victim() {
    return (this.chance(0.5) && this.leader()) || this.#anyone();
  }
}

const tickNode = (node) => node.tick();
const peerOf = (id, name) => ({ id, name, peerUrl: name, clientUrls: [], isLearner: false });
