// From a GGUF header to the tokenizer that llama.cpp makes of it.
import { badGguf, type GgufHeader, listIn, textIn } from "../../../io/gguf";
import { framing } from "../auto/as-loaded";
import { byteFallbackPipeline, byteLevelPipeline, type Pipeline, replace } from "../auto/pipelines";
import type { Description } from "../compiled";
import { eachDigit, splitPatterns } from "../patterns";
import type { RawFile, Step } from "../tokenizer-json";
import { type GgufVocabulary, specialTokensOf } from "./special-tokens";
import { type Split, splitNamed } from "./splits";

export interface GgufTokenizer {
  json: RawFile;
  notes: Pick<Description, "gguf" | "namedTokens">;
  /** For a SentencePiece vocabulary, which has these in place of merges. */
  scores?: number[];
}

const DEFAULT_IDS: Record<string, Record<string, number>> = {
  llama: { unknown: 0, bos: 1, eos: 2 },
  gpt2: { bos: 11, eos: 11 },
  gemma4: {},
};
const TOKEN_NAMES = { bos_token: "bos", eos_token: "eos", unk_token: "unknown", pad_token: "padding" };
const USE_ORIGINAL = "Give the folder or the Hub id of the model that it was converted from.";

export function readGgufTokenizer(header: GgufHeader): GgufTokenizer {
  const { file, values } = header;
  const model = textIn(header, "tokenizer.ggml.model");
  if (model === undefined || model === "none" || model === "no_vocab") {
    const kind = textIn(header, "general.type");
    const what =
      kind === "adapter"
        ? "a LoRA adapter"
        : textIn(header, "general.architecture") === "clip"
          ? "a projector"
          : undefined;
    throw badGguf(
      file,
      `This GGUF file ${what ? `is ${what}, and ` : ""}holds no tokenizer.`,
      "Give the language model's own file, or its first part.",
    );
  }
  if (!Object.hasOwn(DEFAULT_IDS, model))
    throw badGguf(
      file,
      `Tokenloom does not know the tokenizer model ${JSON.stringify(model)} of this GGUF file.`,
      USE_ORIGINAL,
    );
  const pre = model === "gpt2" ? textIn(header, "tokenizer.ggml.pre") || undefined : undefined;
  const split = model === "gpt2" ? splitNamed(pre ?? "default") : undefined;
  if (model === "gpt2" && !split)
    throw badGguf(
      file,
      `Tokenloom does not know the pre-tokenizer ${JSON.stringify(pre)} of this GGUF file.`,
      USE_ORIGINAL,
    );

  const vocabulary = vocabularyOf(header, DEFAULT_IDS[model]);
  const { tokens, ids, idNamed } = vocabulary;
  const { matched, stopIds } = specialTokensOf(vocabulary);
  const flag = (name: string, usual: boolean): boolean => Boolean(values.get(`tokenizer.ggml.${name}`) ?? usual);
  const framed = (name: string, isAdded: boolean): [string, number] | undefined => {
    const id = idNamed(name);
    return isAdded && id !== undefined ? [tokens[id], id] : undefined;
  };
  const addsBos = model === "gemma4" || flag("add_bos_token", model === "llama" || split?.addsBos === true);
  const pipeline = split ? pipelineWith(split) : spacesPipeline(model === "llama" && flag("add_space_prefix", true));
  const merges = model === "llama" ? [] : (listOf(header, "merges", "string") as string[] | undefined);
  if (!merges) throw badGguf(file, "This GGUF file has no merges, so llama.cpp cannot load it.");
  const named = Object.entries(TOKEN_NAMES).flatMap(([name, key]) => {
    const id = idNamed(key);
    return id === undefined ? [] : [[name, tokens[id]]];
  });
  return {
    json: {
      ...pipeline,
      added_tokens: matched,
      post_processor: framing(framed("bos", addsBos), framed("eos", flag("add_eos_token", false))),
      model: { ...pipeline.model, vocab: Object.fromEntries(ids), merges },
    },
    notes: { gguf: { model, pre, stopIds }, namedTokens: Object.fromEntries(named) },
    scores: model === "llama" ? (numbersOf(header, "scores", tokens.length) ?? tokens.map(() => 0)) : undefined,
  };
}

function listOf(header: GgufHeader, name: string, type: "string" | "number"): unknown[] | undefined {
  const list = listIn(header, `tokenizer.ggml.${name}`);
  if (!list?.length || typeof list[0] === type) return list;
  throw badGguf(header.file, `tokenizer.ggml.${name} is no list of ${type}s.`);
}

function numbersOf(header: GgufHeader, name: string, numTokens: number): number[] | undefined {
  const list = listOf(header, name, "number") as number[] | undefined;
  if (list && list.length < numTokens)
    throw badGguf(header.file, `tokenizer.ggml.${name} is shorter than the list of tokens.`);
  return list;
}

function vocabularyOf(header: GgufHeader, defaultIds: Record<string, number>): GgufVocabulary {
  const tokens = (listOf(header, "tokens", "string") as string[] | undefined)?.map(
    (token, id) => token || `[EMPTY_${id}]`,
  );
  if (!tokens?.length) throw badGguf(header.file, "This GGUF file has no list of tokens.");
  const ids = new Map(tokens.map((token, id) => [token, id]));
  // Bytes that are no UTF-8 all read as U+FFFD.
  const twice =
    ids.size < tokens.length && tokens.find((token, id) => ids.get(token) !== id && !token.includes("\ufffd"));
  if (twice)
    throw badGguf(
      header.file,
      `The token ${JSON.stringify(twice)} is listed twice, so llama.cpp cannot load this file.`,
    );
  return {
    tokens,
    ids,
    types: numbersOf(header, "token_type", tokens.length),
    modelName: textIn(header, "general.name") ?? "",
    idNamed: (name) =>
      [header.values.get(`tokenizer.ggml.${name}_token_id`), defaultIds[name]].find(
        (id): id is number => typeof id === "number" && tokens[id] !== undefined,
      ),
  };
}

function pipelineWith({ patterns, ignoresMerges }: Split): Pipeline {
  const stepOf = (Regex: string): Step =>
    Regex === eachDigit
      ? { type: "Digits", individual_digits: true }
      : { type: "Split", pattern: { Regex }, behavior: "Isolated", invert: false };
  const endsInGpt2 = patterns.at(-1) === splitPatterns.gpt2;
  const bytes = { type: "ByteLevel", add_prefix_space: false, trim_offsets: true, use_regex: endsInGpt2 };
  const pretokenizers = [...(endsInGpt2 ? patterns.slice(0, -1) : patterns).map(stepOf), bytes];
  return {
    ...byteLevelPipeline(),
    pre_tokenizer: { type: "Sequence", pretokenizers },
    model: { type: "BPE", ignore_merges: ignoresMerges },
  };
}

/** llama.cpp puts the space before each stretch of text, also after a special token. */
function spacesPipeline(addsSpace: boolean): Pipeline {
  const normalizers = [...(addsSpace ? [{ type: "Prepend", prepend: "▁" }] : []), replace(" ", "▁")];
  return { ...byteFallbackPipeline(addsSpace), normalizer: { type: "Sequence", normalizers } };
}
