// Finds the merges that can ever apply. A converted vocabulary lists every way to cut each token, and only one is used:
// wherever a token is made, its last merge is the one that its symbols alone end with.
//
// Tokens are settled from the shortest up. A merge is its token's last if no other merge joins the two halves first.
// A record is four numbers: left, right, merged and rank.

const NO_RANK = 2 ** 30 - 1;
// What is known of a token, as offsets into its four numbers. A symbol has the rank -1.
const LEFT = 0;
const RIGHT = 1;
const RANK = 2;
const STATE = 3;

const UNMADE = 0;
/** The merges that make the token apply in the order of their ranks. */
const IN_ORDER = 1;
const OUT_OF_ORDER = 2;

export function keepRecords(records: Uint32Array, keeps: (at: number) => boolean): Uint32Array {
  const kept = new Uint32Array(records.length);
  let length = 0;
  for (let at = 0; at < records.length; at += 4) {
    if (keeps(at)) for (let field = 0; field < 4; field++) kept[length++] = records[at + field];
  }
  return kept.subarray(0, length);
}

class MadeTokens {
  private readonly tokens: Int32Array;
  /** A hash table of the tokens by their halves. A slot is a token's id plus one, and above 21 bits more of its hash. */
  private readonly slots: Int32Array;
  private readonly shift: number;
  private readonly parts: Int32Array;
  /** What each part and the next merge into. */
  private readonly joined: Int32Array;
  private numParts = 0;
  private lastMerged = -1;

  constructor(numTokens: number, symbols: number[], longest: number) {
    const bits = Math.ceil(Math.log2(numTokens * 2 + 2));
    this.tokens = new Int32Array(numTokens * 4);
    this.slots = new Int32Array(1 << bits);
    this.shift = 32 - bits;
    this.parts = new Int32Array(longest + 2);
    this.joined = new Int32Array(longest + 2);
    for (const id of symbols) {
      this.tokens[id * 4 + RANK] = -1;
      this.tokens[id * 4 + STATE] = IN_ORDER;
    }
  }

  isMade(id: number): boolean {
    return this.tokens[id * 4 + STATE] !== UNMADE;
  }

  /** Makes the token by this merge if that is its last. All shorter tokens must be settled. */
  offer(left: number, right: number, merged: number, rank: number): boolean {
    const { tokens, slots } = this;
    if (this.isMade(merged) || !this.isMade(left) || !this.isMade(right)) return false;
    const areInOrder = tokens[left * 4 + STATE] === IN_ORDER && tokens[right * 4 + STATE] === IN_ORDER;
    if (!(areInOrder ? this.edgesStayApart(left, right) : this.endsWith(left, right, merged))) return false;
    const isInOrder = areInOrder && rank > tokens[left * 4 + RANK] && rank > tokens[right * 4 + RANK];
    tokens[merged * 4 + LEFT] = left;
    tokens[merged * 4 + RIGHT] = right;
    tokens[merged * 4 + RANK] = rank;
    tokens[merged * 4 + STATE] = isInOrder ? IN_ORDER : OUT_OF_ORDER;
    const hash = hashOf(left, right);
    let slot = hash >>> this.shift;
    while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
    slots[slot] = (hash << 21) | (merged + 1);
    return true;
  }

  /** The token that two merge into, or -1. */
  private find(left: number, right: number): number {
    const { tokens, slots } = this;
    const hash = hashOf(left, right);
    for (let slot = hash >>> this.shift; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const id = ((slots[slot] ^ (hash << 21)) - 1) | 0;
      if (id >= 0 && id < 1 << 21 && tokens[id * 4 + LEFT] === left && tokens[id * 4 + RIGHT] === right) return id;
    }
    return -1;
  }

  private rankOf(id: number): number {
    return id < 0 ? NO_RANK : this.tokens[id * 4 + RANK];
  }

  /** Undoes the merges on both sides of the boundary, the latest first. Of equal ranks the leftmost applies first. */
  private edgesStayApart(left: number, right: number): boolean {
    const { tokens } = this;
    for (;;) {
      const leftRank = tokens[left * 4 + RANK];
      const rightRank = tokens[right * 4 + RANK];
      if (leftRank < 0 && rightRank < 0) return true;
      if (leftRank > rightRank) left = tokens[left * 4 + RIGHT];
      else right = tokens[right * 4 + LEFT];
      if (this.rankOf(this.find(left, right)) < Math.max(leftRank, rightRank + 1)) return false;
    }
  }

  /** A token's merges are listed together, so its symbols are merged once. */
  private endsWith(left: number, right: number, merged: number): boolean {
    if (this.lastMerged !== merged) this.numParts = this.mergeSymbols(left, right);
    this.lastMerged = merged;
    return this.numParts === 2 && this.parts[0] === left && this.parts[1] === right;
  }

  /** The obvious way: merges the symbols of both into `parts` until two are left, and gives their number. */
  private mergeSymbols(left: number, right: number): number {
    const { tokens, parts, joined } = this;
    let count = 0;
    joined[0] = right;
    joined[1] = left;
    for (let numWaiting = 2; numWaiting > 0; ) {
      const id = joined[--numWaiting];
      if (tokens[id * 4 + RANK] < 0) parts[count++] = id;
      else {
        joined[numWaiting++] = tokens[id * 4 + RIGHT];
        joined[numWaiting++] = tokens[id * 4 + LEFT];
      }
    }
    for (let at = 1; at < count; at++) joined[at - 1] = this.find(parts[at - 1], parts[at]);
    for (; count > 2; count--) {
      let best = 0;
      for (let at = 1; at < count - 1; at++) if (this.rankOf(joined[at]) < this.rankOf(joined[best])) best = at;
      if (joined[best] < 0) break;
      parts[best] = joined[best];
      for (let at = best + 1; at < count - 1; at++) {
        parts[at] = parts[at + 1];
        joined[at] = joined[at + 1];
      }
      if (best > 0) joined[best - 1] = this.find(parts[best - 1], parts[best]);
      if (best < count - 2) joined[best] = this.find(parts[best], parts[best + 1]);
    }
    return count;
  }
}

function hashOf(left: number, right: number): number {
  const mixed = (Math.imul(left, 0x85ebca6b) + right) | 0;
  return Math.imul(mixed ^ (mixed >>> 15), 0x9e3779b1);
}

/** The places of the records, by the length of their tokens. Of two for one pair the later counts, so it comes first. */
function shortestFirst(records: Uint32Array, lengths: Uint32Array, longest: number): Uint32Array {
  const starts = new Uint32Array(longest + 2);
  for (let at = 0; at < records.length; at += 4) starts[lengths[records[at + 2]] + 1]++;
  for (let length = 0; length <= longest; length++) starts[length + 1] += starts[length];
  const places = new Uint32Array(records.length / 4);
  for (let at = records.length - 4; at >= 0; at -= 4) places[starts[lengths[records[at + 2]]]++] = at;
  return places;
}

/** `symbols` are the tokens that a text falls into before any merge. */
export function usedMerges(
  records: Uint32Array,
  tokens: string[],
  symbols: number[],
): { merges: Uint32Array; isMade(id: number): boolean } {
  const lengths = new Uint32Array(tokens.length);
  let longest = 0;
  for (let id = 0; id < tokens.length; id++) {
    lengths[id] = tokens[id]?.length ?? 0;
    longest = Math.max(longest, lengths[id]);
  }
  const made = new MadeTokens(tokens.length, symbols, longest);
  const isUsed = new Uint8Array(records.length / 4);
  const places = shortestFirst(records, lengths, longest);
  for (let index = 0; index < places.length; index++) {
    const at = places[index];
    if (made.offer(records[at], records[at + 1], records[at + 2], records[at + 3])) isUsed[at >> 2] = 1;
  }
  return { merges: keepRecords(records, (at) => isUsed[at >> 2] === 1), isMade: (id) => made.isMade(id) };
}
