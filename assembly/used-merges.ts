// Finds the merges that can ever apply. A converted vocabulary lists every way to cut each token, and only one is used:
// wherever a token is made, its last merge is the one that its symbols alone end with.
//
// Tokens are settled from the shortest up. A merge is its token's last if no other merge joins the two halves first.
// A record is four words: left, right, merged and rank.
import { reserve } from "./memory";

// What is known of a token, as offsets. A symbol has the rank -1.
const LEFT = 0;
const RIGHT = 4;
const RANK = 8;
const STATE = 12;

/** The merges that make an `InOrder` token apply in the order of their ranks. */
const enum State { Unmade, InOrder, OutOfOrder }

let tokens: usize = 0;
/** A hash table of the tokens by their halves. A slot is a token's id plus one, and above 21 bits more of its hash. */
let slots: usize = 0;
let slotBits: u32 = 0;
/** The symbols that are being merged, and what each and the next merge into. */
let parts: usize = 0;
let joined: usize = 0;
let numParts: u32 = 0;
let lastMerged: i32 = -1;
/** The records' addresses, shortest token first. */
let order: usize = 0;

@inline function token(id: i32): usize {
  return tokens + ((<usize>id) << 4);
}

/** Gives where the tokens are described. `lengths` has a word for each, which is at least its number of symbols. */
export function startSettling(records: usize, count: u32, lengths: usize, numTokens: u32, longest: u32): usize {
  tokens = reserve(numTokens * 16);
  slotBits = 32 - clz(numTokens * 2);
  slots = reserve(4 << slotBits);
  parts = reserve(longest * 4);
  joined = reserve(longest * 4);
  order = reserve(count * 4);
  lastMerged = -1;
  const starts = reserve(longest * 4);
  const end = records + count * 16;
  for (let record = records; record < end; record += 16) {
    const start = starts + load<u32>(lengths + load<u32>(record, 8) * 4) * 4;
    store<u32>(start, load<u32>(start) + 1);
  }
  for (let at = starts; at < starts + longest * 4; at += 4) store<u32>(at, load<u32>(at) + load<u32>(at, 4), 4);
  // Of two records for one pair the later counts, so it comes first.
  for (let record = records; record < end; record += 16) {
    const start = starts + load<u32>(lengths + load<u32>(record, 8) * 4) * 4;
    store<u32>(start, load<u32>(start) - 1);
    store<usize>(order + load<u32>(start) * 4, record);
  }
  return tokens;
}

export function addSymbol(id: i32): void {
  store<i32>(token(id), -1, RANK);
  store<i32>(token(id), State.InOrder, STATE);
}

@inline function hashOf(left: i32, right: i32): u32 {
  const mixed = <u32>left * 0x85ebca6b + <u32>right;
  return (mixed ^ (mixed >> 15)) * 0x9e3779b1;
}

@inline function slotAt(index: u32): usize {
  return slots + ((index & ((1 << slotBits) - 1)) << 2);
}

/** The token that two merge into, or -1. */
function find(left: i32, right: i32): i32 {
  const hash = hashOf(left, right);
  for (let index = hash >> (32 - slotBits); load<u32>(slotAt(index)) != 0; index++) {
    const id = (load<u32>(slotAt(index)) ^ (hash << 21)) - 1;
    if (id < 1 << 21 && load<i32>(token(id), LEFT) == left && load<i32>(token(id), RIGHT) == right) return id;
  }
  return -1;
}

@inline function rankOf(id: i32): i32 {
  return id < 0 ? i32.MAX_VALUE : load<i32>(token(id), RANK);
}

/** Undoes the merges on both sides of the boundary, the latest first. Of equal ranks the leftmost applies first. */
function edgesStayApart(left: i32, right: i32): bool {
  while (rankOf(left) >= 0 || rankOf(right) >= 0) {
    const undone = max(rankOf(left), rankOf(right) + 1);
    if (rankOf(left) > rankOf(right)) left = load<i32>(token(left), RIGHT);
    else right = load<i32>(token(right), LEFT);
    if (rankOf(find(left, right)) < undone) return false;
  }
  return true;
}

/** The obvious way: merges the symbols of both into `parts` until two are left, and gives their number. */
function mergeSymbols(left: i32, right: i32): u32 {
  let size: u32 = 0;
  store<i32>(joined, right);
  store<i32>(joined, left, 4);
  for (let waiting = joined + 4; waiting >= joined; ) {
    const id = load<i32>(waiting);
    if (rankOf(id) < 0) {
      store<i32>(parts + size, id);
      size += 4;
      waiting -= 4;
    } else {
      store<i32>(waiting, load<i32>(token(id), RIGHT));
      waiting += 4;
      store<i32>(waiting, load<i32>(token(id), LEFT));
    }
  }
  for (let at: u32 = 0; at + 4 < size; at += 4) noteJoined(at);
  for (; size > 8; size -= 4) {
    let best: u32 = 0;
    for (let at: u32 = 4; at + 4 < size; at += 4) if (rankOf(load<i32>(joined + at)) < rankOf(load<i32>(joined + best))) best = at;
    if (load<i32>(joined + best) < 0) break;
    store<i32>(parts + best, load<i32>(joined + best));
    for (let at = best + 4; at + 4 < size; at += 4) {
      store<i32>(parts + at, load<i32>(parts + at, 4));
      store<i32>(joined + at, load<i32>(joined + at, 4));
    }
    if (best > 0) noteJoined(best - 4);
    if (best + 8 < size) noteJoined(best);
  }
  return size >> 2;
}

@inline function noteJoined(at: u32): void {
  store<i32>(joined + at, find(load<i32>(parts + at), load<i32>(parts + at, 4)));
}

/** A token's merges are listed together, so its symbols are merged once. */
@inline function endsWith(left: i32, right: i32, merged: i32): bool {
  if (lastMerged != merged) numParts = mergeSymbols(left, right);
  lastMerged = merged;
  return numParts == 2 && load<i32>(parts) == left && load<i32>(parts, 4) == right;
}

/** Makes the token by this merge if that is its last. All shorter tokens must be settled. */
@inline function offer(left: i32, right: i32, merged: i32, rank: i32): bool {
  const leftState = load<i32>(token(left), STATE);
  const rightState = load<i32>(token(right), STATE);
  if (load<i32>(token(merged), STATE) != State.Unmade || leftState == State.Unmade || rightState == State.Unmade) return false;
  const areInOrder = leftState == State.InOrder && rightState == State.InOrder;
  if (!(areInOrder ? edgesStayApart(left, right) : endsWith(left, right, merged))) return false;
  store<i32>(token(merged), left, LEFT);
  store<i32>(token(merged), right, RIGHT);
  store<i32>(token(merged), rank, RANK);
  store<i32>(token(merged), areInOrder && rank > max(rankOf(left), rankOf(right)) ? State.InOrder : State.OutOfOrder, STATE);
  const hash = hashOf(left, right);
  let index = hash >> (32 - slotBits);
  while (load<u32>(slotAt(index)) != 0) index++;
  store<u32>(slotAt(index), (hash << 21) | (merged + 1));
  return true;
}

/** Settles a stretch of the order. An unused record gets the rank -1. */
export function settle(from: u32, to: u32): void {
  // These loads only bring the batch into the processor's cache, all at once.
  let touched = 0;
  for (let place = from; place < to; place++) {
    const record = load<usize>(order + place * 4);
    touched |= load<i32>(token(load<i32>(record))) | load<i32>(token(load<i32>(record, 4))) | load<i32>(token(load<i32>(record, 8)));
  }
  store<i32>(joined, touched);
  for (let place = from; place < to; place++) {
    const record = load<usize>(order + place * 4);
    if (!offer(load<i32>(record), load<i32>(record, 4), load<i32>(record, 8), load<i32>(record, 12))) store<i32>(record, -1, 12);
  }
}

/** Moves the used records to the start, and gives their number. */
export function keepUsed(records: usize, count: u32): u32 {
  let to = records;
  for (let record = records; record < records + count * 16; record += 16) {
    v128.store(to, v128.load(record));
    to += (<usize>(load<i32>(to, 12) >= 0)) << 4;
  }
  return <u32>(to - records) >> 4;
}
