// Batches for a reward model, as Open-Assistant's DataCollatorForPairRank makes them with transformers.
import type { CollatorOptions, PairBatch, PromptPairs } from "../../contracts/collator";
import { InputError, setOption } from "../../contracts/errors";
import { haveSameIds } from "../../core/comparisons/pair";
import { applyFrame, type Framed, frameLength } from "../../core/tokenizer/frame";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";

export type Sequence = Framed;

export interface EncodedPair {
  chosen: Sequence;
  rejected: Sequence;
  isCut: boolean;
  /** The cut took all that told the answers apart. */
  isIdenticalAfterCut: boolean;
}

/** What the options come to for one tokenizer, as plain data. */
export interface CollationPlan {
  maxLength: number;
  padding: NonNullable<CollatorOptions["padding"]>;
  multiple: number;
  padId: number;
  padsLeft: boolean;
  hasTypeIds: boolean;
}

function padIdOf(tokenizer: Tokenizer, given: string | undefined): number {
  const { pad_token, eos_token } = tokenizer.config.specialTokens;
  const token = given ?? pad_token;
  const id = token === undefined ? undefined : tokenizer.tokenToId(token);
  if (id !== undefined) return id;
  throw new InputError({
    code: "no-pad-token",
    message: `${tokenizer.info.name} has no ${token === undefined ? "pad token" : `token ${token} to pad with`}.`,
    fix: `Turn padding off, or name one of its tokens${eos_token === undefined ? "" : ", such as its end token"}.`,
    action: setOption("padToken", eos_token),
  });
}

export function planCollation(tokenizer: Tokenizer, options: CollatorOptions): CollationPlan {
  const { config, frames } = tokenizer;
  const maxLength = options.maxLength ?? config.modelMaxLength ?? Infinity;
  const padding = options.padding ?? "longest";
  if (padding === "max_length" && maxLength === Infinity) {
    const message = `${tokenizer.info.name} names no maximum length to pad to.`;
    throw new InputError({ code: "no-max-length", message, fix: "Give one.", action: setOption("maxLength") });
  }
  if (maxLength < frameLength(frames.pair)) {
    const message = `A maximum length of ${maxLength} cannot hold a pair's ${frameLength(frames.pair)} special tokens.`;
    throw new InputError({ code: "max-length-too-small", message, fix: "Raise it.", action: setOption("maxLength") });
  }
  return {
    maxLength,
    padding,
    multiple: options.padToMultipleOf ?? 1,
    padId: padding === "none" ? 0 : padIdOf(tokenizer, options.padToken),
    padsLeft: (options.paddingSide ?? config.paddingSide) === "left",
    hasTypeIds: config.hasTypeIds && !options.dropTokenType,
  };
}

/** `longest_first`, as the Rust library has it: of two that share the room, the longer (else the second) gets the odd token. */
function lengthsWithin(room: number, first: number, second: number): [number, number] {
  if (first + second <= room) return [first, second];
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first <= second ? [shorter, room - shorter] : [room - shorter, shorter];
}

export function encodePair(
  tokenizer: Tokenizer,
  { maxLength }: CollationPlan,
  promptIds: Uint32Array,
  answers: readonly [string, string],
  roomFor?: (length: number) => Sequence,
): EncodedPair {
  const keep = (ids: Uint32Array, length: number): Uint32Array =>
    tokenizer.config.truncationSide === "left" ? ids.subarray(ids.length - length) : ids.subarray(0, length);
  let isCut = false;
  const [chosen, rejected] = answers.map((answer) => {
    // transformers takes an empty second text for none.
    const frame = answer === "" ? tokenizer.frames.single : tokenizer.frames.pair;
    const answerIds = tokenizer.encodeInPlace?.(answer) ?? tokenizer.encode(answer);
    const [first, second] = lengthsWithin(maxLength - frameLength(frame), promptIds.length, answerIds.length);
    isCut ||= first + second < promptIds.length + answerIds.length;
    return applyFrame(frame, keep(promptIds, first), keep(answerIds, second), roomFor);
  });
  return { chosen, rejected, isCut, isIdenticalAfterCut: isCut && haveSameIds(chosen.ids, rejected.ids) };
}

/** How many pad tokens stand before and after each sequence of a batch. */
export function paddingOf(plan: CollationPlan, sequences: Sequence[]): { before: number; after: number }[] {
  const longest = sequences.reduce((most, { ids }) => Math.max(most, ids.length), 0);
  const width = Math.ceil((plan.padding === "max_length" ? plan.maxLength : longest) / plan.multiple) * plan.multiple;
  return sequences.map(({ ids }) => {
    const count = plan.padding === "none" ? 0 : width - ids.length;
    return plan.padsLeft ? { before: count, after: 0 } : { before: 0, after: count };
  });
}

/** Gives a function that turns prompts with their pairs into one batch. Throws `InputError` for options that cannot work. */
export function createPairCollator(
  tokenizer: Tokenizer,
  options: CollatorOptions = {},
): (prompts: readonly PromptPairs[]) => PairBatch {
  const plan = planCollation(tokenizer, options);
  return (prompts) => {
    const sequences = prompts.flatMap(({ prompt, pairs }) => {
      const promptIds = tokenizer.encode(prompt);
      return pairs
        .map((pair) => encodePair(tokenizer, plan, promptIds, pair))
        .flatMap(({ chosen, rejected }) => [chosen, rejected]);
    });
    const padding = paddingOf(plan, sequences);
    const rows = (pad: number, values: (sequence: Sequence) => Iterable<number>): number[][] =>
      sequences.map((sequence, row) => [
        ...Array(padding[row].before).fill(pad),
        ...values(sequence),
        ...Array(padding[row].after).fill(pad),
      ]);
    return {
      input_ids: rows(plan.padId, ({ ids }) => ids),
      attention_mask: rows(0, ({ ids }) => Array(ids.length).fill(1)),
      ...(plan.hasTypeIds ? { token_type_ids: rows(0, ({ typeIds }) => typeIds) } : {}),
    };
  };
}
