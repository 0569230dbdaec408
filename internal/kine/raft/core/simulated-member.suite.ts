const EMPTY = { index: 0, term: 0, membership: { clusterId: "", members: [], removed: [] }, revision: 0, values: {} };

/** What a real member does around its node, with a disk that is slow and forgets what was not synced. */
export class SimulatedMember {
  node;
  isPaused = false;
  isSlow = false;
  #world;
  #stored = { ballot: { term: 0 }, base: { index: 0, term: 0 }, entries: [] };
  #synced;
  #writing;
  #snapshot;
  #reign;
  #session = "";
  #starts = 0;
  #calls = new Map();
  #isFlushDue = false;

  constructor(world, id, name, state = EMPTY) {
    Object.assign(this, { id, name, state });
    this.#world = world;
    this.#synced = state;
    this.start();
  }

  start() {
    const { RaftNode, limits, random } = this.#world;
    this.#session = `${this.id}/${++this.#starts}`;
    const options = { id: this.id, session: this.#session, limits, random };
    this.node = new RaftNode({ ...options, applied: this.state, stored: this.#stored });
    this.flush();
  }

  /** A write under way, and what the state machine has not synced, may or may not have reached the disk. */
  crash() {
    if (this.#writing !== undefined && this.#world.chance(0.3)) this.#store(this.#writing);
    if (this.#world.chance(0.5)) this.state = this.#synced;
    this.#synced = this.state;
    this.#writing = undefined;
    this.#calls.clear();
    this.#isFlushDue = false;
    this.node = undefined;
  }

  /** Inputs that come close together share one output, as they do in one turn of the event loop. */
  act(input) {
    if (this.node === undefined) return;
    input(this.node);
    if (this.#world.chance(0.8)) this.flush();
    else if (!this.#isFlushDue) {
      this.#isFlushDue = true;
      this.#later(1, () => {
        this.#isFlushDue = false;
      });
    }
  }

  call(call) {
    this.act(({ requests }) => this.#calls.set(call.kind === "put" ? requests.propose(call) : requests.read(), call));
  }

  flush() {
    const [world, node] = [this.#world, this.node];
    const { messages, write, apply, snapshotsWanted, readable, failed } = node.takeOutput();
    world.safety.observe(this.id, node);
    if (node.leader !== undefined) this.#invitePeril(node);
    for (const message of messages) world.send(message);
    for (const id of failed) this.#calls.delete(id);
    for (const id of readable) this.#answer(id, { value: this.state.values[this.#calls.get(id).key] });
    for (const to of snapshotsWanted) this.#sendSnapshot(to);
    if (apply !== undefined) this.#later(world.chance(0.1) ? this.#diskDelay() : 1, () => this.#apply(apply));
    if (write === undefined) return;
    world.safety.observeWrite(node.log, write.entries);
    this.#writing = write;
    this.#later(this.#diskDelay(), () => {
      this.#store(write);
      this.#writing = undefined;
      node.wrote();
    });
  }

  receiveSnapshot(term, state) {
    this.act((node) => {
      if (node.offerSnapshot(term, state)) this.#snapshot = state;
    });
  }

  #invitePeril({ term, log }) {
    const isNew = this.#reign?.term !== term;
    if (isNew) this.#reign = { term, commit: log.commit };
    const hasCommitted = log.commit > this.#reign.commit;
    if (hasCommitted) this.#reign.commit = Infinity;
    if (isNew || hasCommitted) this.#world.ambush(this);
  }

  #apply(application) {
    const world = this.#world;
    if (application.kind === "snapshot") {
      this.state = this.#snapshot;
      this.#synced = this.state;
      world.counts.snapshots++;
    }
    for (const entry of application.entries ?? []) {
      const { index, term, command, membership = this.state.membership } = entry;
      world.safety.observeApply(this.state.index + 1, entry);
      const values = command ? { ...this.state.values, [command.key]: command.value } : this.state.values;
      this.state = { index, term, membership, values, revision: this.state.revision + (command ? 1 : 0) };
      if (entry.session === this.#session) this.#answer(entry.request);
    }
    this.node.applied();
    if (!world.chance(world.weather.truncation)) return;
    const { state } = this;
    this.#later(this.#diskDelay(), () => {
      if (state.index < this.#synced.index) return;
      this.#synced = state;
      this.node.truncate(state.index, { keepsTail: world.chance(0.7) });
    });
  }

  #answer(id, result) {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (call) Object.assign(call, result, { revision: this.state.revision, endedAt: this.#world.stamp() });
  }

  #sendSnapshot(to) {
    const { leader } = this.node;
    const { state } = this;
    const delay = 1 + this.#world.below(8);
    this.#world.carry(this.id, to, delay, (member) => member.receiveSnapshot(leader.term, state));
    this.#later(delay + this.#world.below(8), () => leader.snapshotEnded(to));
  }

  #store({ ballot, base, entries }) {
    const kept = base ? [] : this.#stored.entries.filter(({ index }) => index < (entries[0]?.index ?? Infinity));
    this.#stored = { ballot, base: base ?? this.#stored.base, entries: [...kept, ...entries] };
  }

  #diskDelay() {
    return 1 + this.#world.below(this.isSlow ? 40 : this.#world.weather.diskDelay);
  }

  /** A crash cancels it, and a pause puts it off. */
  #later(delay, work) {
    const { node } = this;
    this.#world.after(delay, () => {
      if (this.node !== node) return;
      if (this.isPaused) return this.#later(2, work);
      work();
      this.flush();
    });
  }
}
