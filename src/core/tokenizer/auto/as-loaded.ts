// From any vocabulary's files to the `tokenizer.json` that they amount to, with the tokens that the configs add.
import { basename } from "node:path";
import { InputError } from "../../../contracts/errors";
import { splitPatterns } from "../patterns";
import type { SentencePieceModel } from "../sentencepiece/model-proto";
import { type Model, numberAddedTokens, type RawFile, type Step } from "../tokenizer-json";
import { loadedTokens, namedEntries } from "./added";
import { type AutoClass, autoClassOf, classNamed } from "./class-of";
import { differenceFrom, isByteLevel, type Pipeline, pipelineOf } from "./pipelines";
import { fromRanks, fromTekken, mergesOf, patternsBySize, readRanks, type Tekken } from "./ranks";
import type { AutoSettings } from "./settings";

export interface AsLoaded {
  json: RawFile;
  /** Absent for the generic class. */
  autoClass?: AutoClass;
  /** What that class does otherwise than `json`. */
  difference?: string;
  /** What the files leave unsaid, and what was taken for it. */
  assumption?: string;
}

const UNNAMED_CLASS = /^(PreTrainedTokenizer|TokenizersBackend)$/;

export const isTekken = (json: object): json is Tekken =>
  "config" in json && "vocab" in json && Array.isArray(json.vocab);

export function tokenizerJsonAsLoaded(file: RawFile, settings: AutoSettings): AsLoaded {
  const autoClass = autoClassOf(settings, isByteLevel(file));
  const difference = autoClass && differenceFrom(file, autoClass, settings);
  const steps = settings.rebuildAs && autoClass && difference ? pipelineOf(autoClass, settings) : undefined;
  const rebuilt = steps &&
    file.model && {
      normalizer: undefined,
      pre_tokenizer: undefined,
      ...fileWith(steps, { ...file.model, ...steps.model, vocab: file.model.vocab }),
    };
  return {
    json: { ...file, ...rebuilt, added_tokens: loadedTokens(file.added_tokens ?? [], settings, autoClass) },
    autoClass,
    difference,
  };
}

export function tekkenAsLoaded(tekken: Tekken, settings: AutoSettings): AsLoaded {
  return completed(fromTekken(tekken), settings);
}

export function ranksAsLoaded(text: string, file: string, settings: AutoSettings): AsLoaded {
  const ranks = readRanks(text);
  const known = patternsBySize.get(ranks.size);
  // transformers reads ranks only from a `.model`, and splits them all as Llama 3 does.
  const isForTransformers = /^(tokenizer|tiktoken)\.model$/.test(basename(file));
  const pattern = (!isForTransformers && known) || splitPatterns.llama3;
  const isSure = known
    ? known === pattern
    : !settings.hasOwnCode && settings.declaredClass !== undefined && isForTransformers;
  const assumption =
    "A file of tiktoken ranks does not say how words are split. Llama 3's pattern is used, as by transformers";
  return { ...completed(fromRanks(ranks, pattern, settings), settings), assumption: isSure ? undefined : assumption };
}

/** `vocab.json` and `merges.txt`. */
export function bytePairsAsLoaded(
  vocab: Record<string, number>,
  text: string,
  file: string,
  settings: AutoSettings,
): AsLoaded {
  const merges = text.split(/\r?\n/).flatMap((line, index) => {
    if (line === "" || line.startsWith("#version")) return [];
    if (line.split(" ").length !== 2) throw new Error(`line ${index + 1} of its merges.txt is not two tokens`);
    return [line];
  });
  return withPipelineOfClass({ type: "BPE", vocab, merges }, "GPT2Tokenizer", file, settings);
}

/** `vocab.txt`. */
export function wordPiecesAsLoaded(text: string, file: string, settings: AutoSettings): AsLoaded {
  const lines = text.replace(/\n$/, "").split("\n");
  const vocab = Object.fromEntries(
    lines.map((line, id) => [line.replace(/(?<!\p{White_Space})\p{White_Space}+$/u, ""), id]),
  );
  return withPipelineOfClass({ type: "WordPiece", vocab }, "BertTokenizer", file, settings);
}

function withPipelineOfClass(model: Model, usualClass: string, file: string, settings: AutoSettings): AsLoaded {
  const { declaredClass } = settings;
  const stated = autoClassOf(settings, false) ?? classNamed(declaredClass);
  const isUnstated = !stated && (declaredClass === undefined || UNNAMED_CLASS.test(declaredClass));
  const autoClass = isUnstated ? classNamed(usualClass) : stated;
  const pipeline = autoClass && pipelineOf(autoClass, settings);
  if (pipeline?.model.type !== model.type) {
    throw new InputError({
      code: "bad-tokenizer",
      message: `This file holds only a vocabulary, and Tokenloom does not know how ${stated?.name ?? declaredClass} uses it.`,
      fix: "Load it with transformers' AutoTokenizer and save it again, which writes a tokenizer.json if there can be one.",
      at: { file },
    });
  }
  const assumption = isUnstated
    ? `No config names this vocabulary's class, so it is read as ${usualClass} would`
    : undefined;
  return { ...completed(fileWith(pipeline, model), settings, autoClass), assumption };
}

const fileWith = (pipeline: Pipeline, model: Model): RawFile => ({
  ...pipeline,
  model: { ...pipeline.model, ...model },
});

/** The tokens that the configs name and a SentencePiece model lacks. */
export function tokensBeyond({ pieces }: SentencePieceModel, settings: AutoSettings): string[] {
  const texts = new Set(pieces.map(({ text }) => text));
  return [...new Set(loadedTokens([], settings, undefined).map(({ content }) => content))].filter(
    (token) => token && !texts.has(token),
  );
}

/** SentencePiece cannot add tokens, so such a model is converted as by its class. Nothing where we do not know how. */
export function piecesAsLoaded({ pieces, type }: SentencePieceModel, settings: AutoSettings): AsLoaded | undefined {
  const autoClass =
    autoClassOf(settings, false) ?? (settings.convertsPieces ? classNamed("LlamaTokenizer") : undefined);
  const pipeline = autoClass && pipelineOf(autoClass, settings);
  if (type !== "bpe" || !pipeline?.model.byte_fallback) return undefined;
  const ids = new Map(pieces.map(({ text }, id) => [text, id]));
  const marked = pieces.filter((piece) => piece.type === "control" || piece.type === "user-defined");
  const extra =
    settings.extra ??
    marked.map(({ text, type }) => ({ content: text, special: type === "control", normalized: false }));
  const model: Model = { type: "BPE", vocab: Object.fromEntries(ids), merges: mergesOf(ids, (left) => left.length) };
  return completed(fileWith(pipeline, model), { ...settings, extra }, autoClass);
}

/** Adds the configs' tokens, and the post-processor that names some of them. */
function completed(file: RawFile, settings: AutoSettings, autoClass?: AutoClass): AsLoaded {
  const ids = new Map(Object.entries(file.model?.vocab as Record<string, number>));
  const added_tokens = numberAddedTokens(loadedTokens(file.added_tokens ?? [], settings, autoClass), ids, ids.size);
  const named = namedEntries(settings, autoClass);
  const tokenNamed = (name: string): [string, number] | undefined => {
    const token = added_tokens.find(({ content }) => content === named.get(name)?.content);
    return token && [token.content, token.id];
  };
  const [cls, sep] = [tokenNamed("cls_token"), tokenNamed("sep_token")];
  const { add_bos_token, add_eos_token } = settings.options;
  const post_processor =
    autoClass?.pipeline === "BertTokenizer"
      ? { type: "BertProcessing", cls, sep }
      : autoClass?.pipeline === "RobertaTokenizer"
        ? { type: "RobertaProcessing", cls, sep, trim_offsets: true, add_prefix_space: false }
        : framing(
            add_bos_token ? tokenNamed("bos_token") : undefined,
            add_eos_token ? tokenNamed("eos_token") : undefined,
          );
  return { json: { ...file, added_tokens, post_processor }, autoClass };
}

/** The post-processor that puts these around a text. */
export function framing(bos?: [string, number], eos?: [string, number]): Step {
  const around = (id: "A" | "B", type_id: number): NonNullable<Step["single"]> => [
    ...(bos ? [{ SpecialToken: { id: bos[0], type_id } }] : []),
    { Sequence: { id, type_id } },
    ...(eos ? [{ SpecialToken: { id: eos[0], type_id } }] : []),
  ];
  const used = [bos, eos].filter((token) => token !== undefined);
  return {
    type: "TemplateProcessing",
    single: around("A", 0),
    pair: [...around("A", 0), ...around("B", 1)],
    special_tokens: Object.fromEntries(used.map(([text, id]) => [text, { id: text, ids: [id], tokens: [text] }])),
  };
}
