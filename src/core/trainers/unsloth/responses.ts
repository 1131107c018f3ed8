// The mask of Unsloth's `train_on_responses_only`, which it finds in the ids alone, between two markers.

import type { TokenRange } from "../../encode/encoder";
import { specialId } from "../../encode/traits";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { numShared } from "../sequence";

/** A marker's tokens. Its edges may merge with the text beside it, so only `core` must be found. */
export interface Marker {
  before: number[];
  core: number[];
  after: number[];
}

export interface ResponseRules {
  instruction: string;
  response: string;
  lastOnly: boolean;
  /** Texts that are never trained. */
  maskedOut: string[];
}

/** What Unsloth sets beside a marker to learn which of its tokens are stable. */
const NEIGHBOURS = [..."\\{aA1(.<}>"];

export function startsAt(ids: ArrayLike<number>, at: number, part: number[]): boolean {
  for (let index = 0; index < part.length; index++) if (ids[at + index] !== part[index]) return false;
  return true;
}

export function markerOf(text: string, tokenizer: Tokenizer): Marker {
  const idsOf = (probe: string): number[] => Array.from(tokenizer.encode(probe));
  const ids = idsOf(text);
  const end = Math.min(...NEIGHBOURS.map((next) => numShared(ids, idsOf(text + next))));
  const start =
    ids.length - Math.min(...NEIGHBOURS.map((last) => numShared(ids.toReversed(), idsOf(last + text).reverse())));
  const core = ids.slice(start, end);
  const hasAddedToken = tokenizer.addedTokens.some(({ id, content }) => core.includes(id) && content.trim());
  return hasAddedToken
    ? { before: ids.slice(0, start), core, after: ids.slice(end) }
    : { before: [], core: ids, after: [] };
}

/** A marker whose core starts the other's needs its end to be told apart. */
function distinct(marker: Marker, other: Marker): Marker {
  return startsAt(other.core, 0, marker.core)
    ? { ...marker, core: [...marker.core, ...marker.after], after: [] }
    : marker;
}

export function responseMasker(rules: ResponseRules, tokenizer: Tokenizer): (ids: Uint32Array) => Uint8Array {
  const asked = markerOf(rules.instruction, tokenizer);
  const response = distinct(markerOf(rules.response, tokenizer), asked);
  const instruction = distinct(asked, response);
  const opening = turnOpening(instruction.core.slice(0, numShared(instruction.core, response.core)), tokenizer);
  const [bos, eos] = [specialId(tokenizer, "bos_token"), specialId(tokenizer, "eos_token")];
  const maskedOut = rules.maskedOut.flatMap((text) => spellingsOf(text, tokenizer));

  /** Where the answer from `start` ends, and where the search for the next goes on. */
  function endOf(ids: Uint32Array, start: number): { end: number; next: number } {
    const last = ids.length - 1;
    for (let at = start; ; at++) {
      if (ids[at] === eos) return { end: at + 1, next: at + 1 };
      const opensTurn = opening.length > 0 && startsAt(ids, at, opening);
      if (ids[at] === bos || opensTurn || startsAt(ids, at, response.core)) return { end: at, next: at };
      if (at < last && !startsAt(ids, at, instruction.core)) continue;
      let end = at;
      for (
        let left = instruction.before.length - 1;
        left >= 0 && end > 0 && ids[end - 1] === instruction.before[left];
        left--
      )
        end--;
      if (at === last) return { end: end === last ? ids.length : end, next: ids.length };
      return { end, next: past(ids, at + instruction.core.length, instruction.after) };
    }
  }

  return (ids) => {
    const answers: TokenRange[] = [];
    for (let at = 0; at < ids.length; ) {
      if (!startsAt(ids, at, response.core)) {
        at++;
        continue;
      }
      const start = past(ids, at + response.core.length, response.after);
      if (start >= ids.length) break;
      const { end, next } = endOf(ids, start);
      answers.push({ start, end });
      at = next;
    }
    const mask = new Uint8Array(ids.length);
    for (const { start, end } of rules.lastOnly ? answers.slice(-1) : answers) mask.fill(1, start, end);
    for (const part of maskedOut)
      for (let at = 0; at < ids.length; at++) if (startsAt(ids, at, part)) mask.fill(0, at, at + part.length);
    return mask;
  };
}

function past(ids: Uint32Array, start: number, optional: number[]): number {
  return start + numShared(optional, ids.subarray(start));
}

/** The special tokens that both markers start with open any turn, such as a tool's. */
function turnOpening(shared: number[], { addedTokens, config, tokenToId }: Tokenizer): number[] {
  const named = [...Object.values(config.specialTokens), ...config.additionalSpecialTokens].map(tokenToId);
  const added = addedTokens.filter(({ id }) => shared.includes(id));
  const isSpecial = (id: number): boolean =>
    named.includes(id) || added.some((token) => token.id === id && token.special);
  return shared.every(isSpecial) && added.some(({ content }) => content.trim()) ? shared : [];
}

/** A text's tokens alone, and after a space where that spells it otherwise. */
function spellingsOf(text: string, tokenizer: Tokenizer): number[][] {
  const [bare, spaced] = [text, ` ${text}`].map((form) => Array.from(tokenizer.encode(form)));
  return bare.length === 0 ? [] : spaced.some((_, at) => startsAt(spaced, at, bare)) ? [bare] : [bare, spaced];
}
