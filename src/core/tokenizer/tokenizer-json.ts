// Checked by hand: zod would add to every job's start-up, and would walk half a million merges.
import { InputError, messageOf } from "../../contracts/errors";
import type { AddedToken, FramePart, Tokenizer } from "./tokenizer";
import { Vocabulary, type VocabularyTables } from "./vocabulary";

/** A normalizer, pre-tokenizer, post-processor or decoder, with the settings that Tokenloom looks at. */
export interface Step {
  type: string;
  normalizers?: Step[];
  pretokenizers?: Step[];
  processors?: Step[];
  decoders?: Step[];
  pattern?: { String?: string; Regex?: string };
  content?: string;
  prepend?: string;
  behavior?: string;
  invert?: boolean;
  add_prefix_space?: boolean;
  trim_offsets?: boolean;
  use_regex?: boolean;
  individual_digits?: boolean;
  replacement?: string;
  prepend_scheme?: "always" | "first" | "never";
  split?: boolean;
  precompiled_charsmap?: string | null;
  clean_text?: boolean;
  handle_chinese_chars?: boolean;
  strip_accents?: boolean | null;
  lowercase?: boolean;
  strip_left?: boolean;
  strip_right?: boolean;
  delimiter?: string;
  length?: number;
  start?: number;
  stop?: number;
  prefix?: string;
  suffix?: string;
  cleanup?: boolean;
  cls?: [string, number];
  sep?: [string, number];
  single?: TemplatePart[];
  pair?: TemplatePart[];
  special_tokens?: Record<string, { ids: number[]; id?: string; tokens?: string[] }>;
}

type TemplatePart =
  { Sequence: { id: "A" | "B"; type_id: number } } | { SpecialToken: { id: string; type_id: number } };

/** A BPE model's vocabulary and merges as scan-json.ts reads them. */
export class Scanned {
  constructor(
    readonly tokens: string[],
    readonly tables: VocabularyTables,
    /** Four numbers a merge: left, right, merged and rank. */
    readonly merges: Uint32Array,
  ) {}
}

export interface Model {
  type: "BPE" | "WordPiece" | "Unigram" | "WordLevel";
  vocab: Record<string, number> | [string, number][] | Scanned;
  merges?: (string | [string, string])[];
  unk_token?: string | null;
  unk_id?: number | null;
  dropout?: number | null;
  continuing_subword_prefix?: string | null;
  end_of_word_suffix?: string | null;
  max_input_chars_per_word?: number;
  fuse_unk?: boolean;
  byte_fallback?: boolean;
  ignore_merges?: boolean;
}

export type ModelSettings = Omit<Model, "vocab" | "merges">;

/** An added token, with the rules by which it is found in text. */
export interface AddedTokenRule extends AddedToken {
  single_word?: boolean;
  lstrip?: boolean;
  rstrip?: boolean;
  normalized?: boolean;
}

/** A `tokenizer.json` with its sequences flattened. Its truncation and padding are never applied. */
export interface TokenizerJson {
  normalizers: Step[];
  preTokenizers: Step[];
  decoders: Step[];
  frames: Tokenizer["frames"];
  model: Model;
  /** The model's tokens by id, without the added tokens. */
  tokens: string[];
  idOf(token: string): number | undefined;
  addedTokens: AddedTokenRule[];
  savedSettings: SavedSettings;
}

/** What transformers takes from a saved padding and truncation when the config is silent, under the config's keys. */
export type SavedSettings = { padding_side?: string; truncation_side?: string; pad_token?: string };

/** Ids share 32 bits with a count in the fast engine's cache. */
const maxTokens = 2 ** 24;

export function badTokenizer(file: string, cause: string): InputError {
  return new InputError({
    code: "bad-tokenizer",
    message: `This tokenizer cannot be used: ${cause}.`,
    fix: "Download or save it again, or choose another tokenizer.",
    at: { file },
  });
}

export function parseTokenizerJson(bytes: Uint8Array, file: string): TokenizerJson {
  try {
    return interpretFile(checkedFile(JSON.parse(new TextDecoder().decode(bytes))));
  } catch (error) {
    throw asBadTokenizer(error, file);
  }
}

export function asBadTokenizer(error: unknown, file: string): InputError {
  if (error instanceof InputError) return error;
  const cause = messageOf(error);
  return badTokenizer(file, error instanceof SyntaxError ? `it is not valid JSON (${cause})` : cause);
}

/** A `tokenizer.json` as it is written. */
export interface RawFile {
  model?: Model;
  normalizer?: Step | null;
  pre_tokenizer?: Step | null;
  post_processor?: Step | null;
  decoder?: Step | null;
  added_tokens?: AddedTokenRule[];
  padding?: { direction?: string; pad_token?: string } | null;
  truncation?: { direction?: string } | null;
}

export function checkedFile(raw: RawFile | null): RawFile {
  if (typeof raw?.model?.vocab !== "object" || raw.model.vocab === null) {
    throw new Error("it has no model with a vocabulary, so it is not a tokenizer.json");
  }
  const listed = raw.added_tokens ?? [];
  if (!Array.isArray(listed) || listed.some((token) => typeof token?.content !== "string")) {
    throw new Error("one of its added tokens has no content");
  }
  return raw;
}

export function interpretFile(raw: RawFile): TokenizerJson {
  const model = raw.model as Model;
  const { vocab } = model;
  // Early files name no type.
  model.type ??= Array.isArray(vocab) ? "Unigram" : model.merges ? "BPE" : "WordPiece";
  if (!["BPE", "WordPiece", "Unigram", "WordLevel"].includes(model.type)) {
    throw new Error(`its model has the unknown type ${JSON.stringify(model.type)}`);
  }
  if (Array.isArray(vocab) !== (model.type === "Unigram")) throw new Error(`its vocabulary does not fit ${model.type}`);
  if (model.type === "BPE" && !Array.isArray(model.merges)) throw new Error("its BPE model has no merges");

  const { tokens, ids, size } = vocab instanceof Scanned ? scannedTokens(vocab) : listedTokens(vocab);
  return {
    normalizers: flatten(raw.normalizer),
    preTokenizers: flatten(raw.pre_tokenizer),
    decoders: flatten(raw.decoder),
    frames: framesOf(flatten(raw.post_processor)),
    model,
    tokens,
    idOf: (token) => ids.get(token),
    addedTokens: numberAddedTokens(raw.added_tokens ?? [], ids, size),
    savedSettings: {
      padding_side: raw.padding?.direction?.toLowerCase(),
      truncation_side: raw.truncation?.direction?.toLowerCase(),
      pad_token: raw.padding?.pad_token,
    },
  };
}

interface ModelTokens {
  tokens: string[];
  ids: Pick<Map<string, number>, "get">;
  size: number;
}

function scannedTokens({ tokens, tables }: Scanned): ModelTokens {
  const vocabulary = new Vocabulary(tables);
  return { tokens, ids: { get: (token) => vocabulary.id(token) }, size: tokens.length };
}

function listedTokens(vocab: Exclude<Model["vocab"], Scanned>): ModelTokens {
  const tokens: string[] = [];
  const ids = new Map<string, number>();
  const define = (token: unknown, id: number): void => {
    if (typeof token !== "string" || !Number.isInteger(id) || id < 0 || id >= maxTokens) {
      throw new Error(`the token ${JSON.stringify(token)} has the id ${JSON.stringify(id)}`);
    }
    tokens[id] = token;
    ids.set(token, id);
  };
  if (Array.isArray(vocab)) for (const [id, entry] of vocab.entries()) define(entry?.[0], id);
  else for (const token of Object.keys(vocab)) define(token, vocab[token]);
  return { tokens, ids, size: Array.isArray(vocab) ? vocab.length : ids.size };
}

export function flatten(step: Step | null | undefined): Step[] {
  if (step === null || step === undefined) return [];
  if (typeof step.type !== "string") throw new Error("one of its steps has no type");
  if (step.type !== "Sequence") return [step];
  return (step.normalizers ?? step.pretokenizers ?? step.processors ?? step.decoders ?? []).flatMap(flatten);
}

/** Rust ignores the ids in the file: a token keeps its id in the model, or takes the next free one. */
export function numberAddedTokens(
  listed: AddedTokenRule[],
  modelIds: ModelTokens["ids"],
  modelSize: number,
): AddedTokenRule[] {
  const byContent = new Map<string, AddedTokenRule>();
  let nextId = modelSize;
  for (const token of listed.filter(({ content }) => content !== "")) {
    const id = byContent.get(token.content)?.id ?? modelIds.get(token.content) ?? nextId;
    nextId = Math.max(nextId, id + 1);
    const rule: AddedTokenRule = { id, content: token.content, special: token.special === true };
    for (const flag of ["single_word", "lstrip", "rstrip", "normalized"] as const) if (token[flag]) rule[flag] = true;
    byContent.set(token.content, rule);
  }
  return [...byContent.values()];
}

function framesOf(processors: Step[]): Tokenizer["frames"] {
  const a: FramePart = { sequence: "A", typeId: 0 };
  const b: FramePart = { sequence: "B", typeId: 1 };
  const step = processors.findLast(({ type }) => type !== "ByteLevel");
  if (!step) return { single: [a], pair: [a, b] };
  if (step.type === "TemplateProcessing" && step.single && step.pair) {
    const expand = (part: TemplatePart): FramePart[] => {
      if ("Sequence" in part) return [{ sequence: part.Sequence.id, typeId: part.Sequence.type_id }];
      const ids = step.special_tokens?.[part.SpecialToken.id]?.ids;
      if (!ids) throw new Error(`its post-processor does not define ${JSON.stringify(part.SpecialToken.id)}`);
      return ids.map((id) => ({ id, typeId: part.SpecialToken.type_id }));
    };
    return { single: step.single.flatMap(expand), pair: step.pair.flatMap(expand) };
  }
  if (!step.cls || !step.sep) throw new Error(`its post-processor ${step.type} is unknown or incomplete`);
  const sep: FramePart = { id: step.sep[1], typeId: 0 };
  const single = [{ id: step.cls[1], typeId: 0 }, a, sep];
  const second = step.type === "RobertaProcessing" ? [sep, { ...b, typeId: 0 }, sep] : [b, { ...sep, typeId: 1 }];
  return { single, pair: [...single, ...second] };
}

/** When a Metaspace step puts `▁` first. Early files say it with `add_prefix_space`. */
export function prependSchemeOf(step: Step): NonNullable<Step["prepend_scheme"]> {
  return step.add_prefix_space === false ? "never" : (step.prepend_scheme ?? "always");
}

export function mergedPair(merge: string | [string, string]): [string, string] {
  if (typeof merge !== "string") return merge;
  const cut = merge.indexOf(" ");
  return [merge.slice(0, cut), merge.slice(cut + 1)];
}
