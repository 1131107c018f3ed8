import { KEPT, Kind, type PairTable } from "./table";

/** The entries that were not dropped when it was made, by prompt, in the order in which the prompts first appear. */
export class Groups {
  readonly size: number;
  /** Generations whose prompt no other entry has. */
  readonly numUnmatched: number = 0;
  private readonly starts: Uint32Array;
  private readonly entries: Uint32Array;

  constructor(table: PairTable) {
    const { promptKey, promptKey2, kind, reason } = table.columns;
    const numSlots = 2 ** Math.ceil(Math.log2(table.size * 2 + 2));
    const firstEntries = new Int32Array(numSlots).fill(-1);
    const groupOf = new Int32Array(table.size).fill(-1);
    const starts = new Uint32Array(table.size + 1);
    let size = 0;
    for (let entry = 0; entry < table.size; entry++) {
      const isGeneration = kind[entry] === Kind.generation;
      if (kind[entry] === Kind.listed || (reason[entry] !== KEPT && !isGeneration)) continue;
      let slot = promptKey[entry] % numSlots;
      let first = firstEntries[slot];
      while (first >= 0 && (promptKey[first] !== promptKey[entry] || promptKey2[first] !== promptKey2[entry])) {
        slot = (slot + 1) % numSlots;
        first = firstEntries[slot];
      }
      if (first < 0 && isGeneration) {
        this.numUnmatched++;
        continue;
      }
      if (first < 0) firstEntries[slot] = entry;
      groupOf[entry] = first < 0 ? size++ : groupOf[first];
      starts[groupOf[entry] + 1]++;
    }
    for (let group = 0; group < size; group++) starts[group + 1] += starts[group];
    this.size = size;
    this.starts = starts.slice(0, size + 1);
    this.entries = new Uint32Array(starts[size]);
    for (let entry = 0; entry < table.size; entry++) {
      if (groupOf[entry] >= 0) this.entries[starts[groupOf[entry]]++] = entry;
    }
  }

  /** One group's entries that pass the test, in the table's order. */
  members(group: number, test: (entry: number) => boolean): number[] {
    const members: number[] = [];
    for (let place = this.starts[group]; place < this.starts[group + 1]; place++) {
      if (test(this.entries[place])) members.push(this.entries[place]);
    }
    return members;
  }
}
