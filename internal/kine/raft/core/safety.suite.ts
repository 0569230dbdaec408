/** Watches all members of a simulation, and throws when one of Raft's safety properties breaks. */
export class Safety {
  /** Each committed entry by its index, with the lowest term in which anyone knew it to be committed. */
  committed = [];
  #leaders = new Map();
  #logged = new Map();
  #checked = new WeakMap();

  observe(id, node) {
    const { log, leader, term } = node;
    const checked = this.#checked.get(node) ?? { commit: log.base.index, term };
    this.#checked.set(node, checked);
    demand(log.commit >= checked.commit && term >= checked.term, "a commit index or a term went back");
    demand(!node.hasLostEntries, "a member lost entries that it had acknowledged");
    const after = Math.max(checked.commit, log.base.index);
    if (log.commit > after) for (const entry of log.between(after, log.commit)) this.#commit(entry, term);
    checked.commit = log.commit;
    checked.term = term;
    if (leader === undefined || this.#leaders.get(term) === leader) return;
    demand(!this.#leaders.has(term), `election safety: ${id} is a second leader in term ${term}`);
    this.#leaders.set(term, leader);
    this.committed.forEach(({ entry, knownIn }, index) => {
      const isThere = index <= log.base.index || log.termAt(index) === entry.term;
      demand(knownIn >= term || isThere, "leader completeness: a leader lacks a committed entry");
    });
  }

  /** By induction, logs that share an entry share all before it. */
  observeWrite(log, entries) {
    for (const entry of entries) {
      const [name, previousTerm] = [entry.term * 1e6 + entry.index, log.termAt(entry.index - 1)];
      const known = this.#logged.get(name) ?? { entry, previousTerm };
      this.#logged.set(name, known);
      demand(known.entry === entry && known.previousTerm === previousTerm, "log matching: one place has two entries");
    }
  }

  observeApply(index, entry) {
    demand(entry === this.committed[index]?.entry, "state machine safety: members applied different entries");
  }

  #commit(entry, term) {
    this.committed[entry.index] ??= { entry, knownIn: term };
    demand(this.committed[entry.index].entry === entry, "state machine safety: two entries were committed at an index");
  }
}

export function demand(holds, problem) {
  if (!holds) throw new Error(problem);
}
