import { parseGgufHeader, startsAsGguf } from "../../io/gguf";
import { readVocabulary, type VocabularyFiles } from "./auto/read-vocabulary";
import { type Compiled, type Description, matchedTokens } from "./compiled";
import { bertTables } from "./fast/bert-tables";
import { type BytePairModel, recognizeJson, recognizeModel, recognizeScores } from "./fast/recognize";
import { fastTables } from "./fast/tables";
import { readGgufTokenizer } from "./gguf/read";
import { packImage, type Tables } from "./image";
import { trieOf } from "./models/trie";
import { unigramTables } from "./models/unigram";
import { CharacterMap } from "./sentencepiece/character-map";
import { pieceTypes, type SentencePieceModel } from "./sentencepiece/model-proto";
import { createNormalizer } from "./steps/normalizers";
import { createPreTokenizer } from "./steps/pre-tokenizers";
import type { FramePart } from "./tokenizer";
import {
  type AddedTokenRule,
  asBadTokenizer,
  interpretFile,
  mergedPair,
  type RawFile,
  Scanned,
  type Step,
  type TokenizerJson,
} from "./tokenizer-json";
import { vocabularyTables } from "./vocabulary";

/** Builds the tables of a tokenizer's files, whatever their kind. */
export function compileTokenizer(files: VocabularyFiles, engine: WebAssembly.Module): Compiled {
  try {
    if (startsAsGguf(files.bytes)) return compileGguf(files, engine);
    const read = readVocabulary(files, engine);
    const { autoClass, difference, assumption } = read;
    const notes = { autoClass, difference, assumption };
    const { more = [] } = files.settings;
    if ("pieces" in read && more.length > 0)
      throw new Error(`the trainer adds "${more[0].content}" to it, which takes the model's tokenizer_config.json`);
    if ("pieces" in read) return compileModel(read.pieces, notes, engine);
    const added = more.map((token) => ({ id: 0, special: false, ...token }));
    const json = interpretFile(
      added.length > 0 ? { ...read.json, added_tokens: [...(read.json.added_tokens ?? []), ...added] } : read.json,
    );
    const splitsSpecialTokens = files.settings.options.split_special_tokens;
    const isChanged = (own: RawFile): boolean =>
      splitsSpecialTokens ||
      JSON.stringify(rulesOf(own.added_tokens ?? [])) !== JSON.stringify(rulesOf(json.addedTokens));
    const departure = !read.own ? "converted" : isChanged(read.own) ? "added-tokens" : undefined;
    return compileJson(json, { ...notes, departure, splitsSpecialTokens }, engine);
  } catch (error) {
    throw asBadTokenizer(error, files.file);
  }
}

/** What decides how added tokens are found and numbered. */
const rulesOf = (tokens: AddedTokenRule[]): unknown[] =>
  tokens.map((token) => [token.content, !token.lstrip, !token.rstrip, !token.single_word, !token.normalized]);

function compileGguf({ bytes, file, settings }: VocabularyFiles, engine: WebAssembly.Module): Compiled {
  const { json: raw, notes, scores } = readGgufTokenizer(parseGgufHeader(Buffer.from(bytes), file));
  const more = settings.more?.map((token) => ({ special: false, ...token, id: 0 })) ?? [];
  const json = interpretFile({ ...raw, added_tokens: [...(raw.added_tokens ?? []), ...more] });
  if (!scores) return compileJson(json, notes, engine);
  const addsSpace = json.normalizers[0].type === "Prepend";
  const description: Description = { ...describeJson(json, notes), plan: { kind: "scores", addsSpace } };
  return (
    compileFast(description, recognizeScores(json, scores), engine) ?? {
      description,
      image: packImage({ ...vocabularyTables(json.tokens), scores: Float64Array.from(scores) }),
    }
  );
}

function describeJson(json: TokenizerJson, notes: Partial<Description>): Description {
  const { normalizers, preTokenizers, decoders, frames, addedTokens, tokens } = json;
  const { vocab: _vocab, merges: _merges, ...model } = json.model;
  const unknownId = model.unk_id ?? (model.unk_token ? json.idOf(model.unk_token) : undefined);
  if (unknownId === undefined ? model.type === "WordPiece" : tokens[unknownId] === undefined) {
    throw new Error("its unknown token is not in its vocabulary");
  }
  const byteLevel = preTokenizers.find(({ type }) => type === "ByteLevel");
  return {
    plan: { kind: "steps", normalizers, preTokenizers, model },
    engine: model.type === "WordPiece" || model.type === "Unigram" ? "fast" : "general",
    family: byteLevel ? "byte-level" : model.type === "WordPiece" ? "wordpiece" : "other",
    vocabSize: addedTokens.reduce((size, { id }) => Math.max(size, id + 1), tokens.length),
    addedTokens,
    frames,
    decoders,
    unknownId,
    savedSettings: json.savedSettings,
    ...notes,
  };
}

function compileJson(json: TokenizerJson, notes: Partial<Description>, engine: WebAssembly.Module): Compiled {
  const description = describeJson(json, notes);
  const fast = compileFast(description, recognizeJson(json), engine);
  if (fast) return fast;
  const bert = bertTables(json, matchedTokens(description), engine);
  if (bert && description.plan.kind === "steps") description.plan.isBert = true;
  return { description, image: packImage({ ...vocabularyTables(json.tokens), ...stepsTables(json), ...bert }) };
}

function compileFast(
  general: Description,
  model: BytePairModel | undefined,
  engine: WebAssembly.Module,
): Compiled | undefined {
  const tables = model && fastTables(model, matchedTokens(general), engine);
  if (!tables) return undefined;
  return {
    description: { ...general, plan: model.plan, engine: "fast" },
    image: packImage({ ...tables, ...(model.vocabulary ?? vocabularyTables(model.tokens)) }),
  };
}

function stepsTables(json: TokenizerJson): Tables {
  // Built here only to refuse an unknown step now, and not in every worker.
  createNormalizer(json.normalizers);
  createPreTokenizer(json.preTokenizers);
  const { vocab, merges = [] } = json.model;
  if (Array.isArray(vocab)) {
    const scores = vocab.map(([, score]) => score);
    if (!scores.every(Number.isFinite)) throw new Error("one of its pieces has no score");
    return unigramTables(json.tokens, scores, lowest(scores));
  }
  if (vocab instanceof Scanned) {
    const tokenAt = (at: number): string => vocab.tokens[vocab.merges[at]];
    const pairs = Array.from({ length: vocab.merges.length / 4 }, (_, rank) => [
      tokenAt(rank * 4),
      tokenAt(rank * 4 + 1),
    ]);
    return { merges: Buffer.from(JSON.stringify(pairs)) };
  }
  if (json.model.type === "WordPiece") return { trie: trieOf(json.tokens) };
  const stray = merges.find((merge) => mergedPair(merge).some((token) => json.idOf(token) === undefined));
  if (stray) throw new Error(`its merge ${JSON.stringify(stray)} names a token that is not in its vocabulary`);
  return { merges: Buffer.from(JSON.stringify(merges)) };
}

function lowest(numbers: number[]): number {
  return numbers.reduce((a, b) => Math.min(a, b), 0);
}

function compileModel(model: SentencePieceModel, notes: Partial<Description>, engine: WebAssembly.Module): Compiled {
  const { pieces, characterMap, bosPiece, eosPiece, padPiece, ...settings } = model;
  if (model.type === "word" || model.type === "char") {
    throw new Error(`it is a SentencePiece model of the type "${model.type}", and only BPE and unigram are supported`);
  }
  if (characterMap.length > 0) new CharacterMap(characterMap);
  const controlId = (text: string): number =>
    pieces.findIndex((piece) => piece.type === "control" && piece.text === text);
  const unknownId = pieces.findIndex(({ type }) => type === "unknown");
  const named = Object.entries({ bos_token: bosPiece, eos_token: eosPiece, pad_token: padPiece });
  const description: Description = {
    plan: { kind: "sentencepiece", ...settings },
    engine: model.type === "unigram" ? "fast" : "general",
    family: "sentencepiece",
    vocabSize: pieces.length,
    addedTokens: pieces.flatMap(({ text, type }, id) =>
      ["unknown", "control", "user-defined"].includes(type)
        ? [{ id, content: text, special: type !== "user-defined" }]
        : [],
    ),
    // The models that are made as Llama's is are for generation, which pads on the left.
    savedSettings: model.type === "bpe" && model.byteFallback ? { padding_side: "left" } : {},
    frames: modelFrames(controlId(bosPiece), controlId(eosPiece)),
    decoders: modelDecoders(model),
    unknownId,
    namedTokens: {
      ...Object.fromEntries(named.filter(([, text]) => controlId(text) >= 0)),
      unk_token: pieces[unknownId].text,
    },
    ...notes,
  };
  const texts = pieces.map(({ text }) => text);
  return (
    compileFast(description, recognizeModel(model), engine) ?? {
      description,
      image: packImage({ ...vocabularyTables(texts), characterMap, ...modelTables(model) }),
    }
  );
}

function modelTables({ pieces, type }: SentencePieceModel): Tables {
  if (type === "bpe") {
    return {
      scores: Float64Array.from(pieces, ({ score }) => score),
      types: Uint8Array.from(pieces, (piece) => pieceTypes.indexOf(piece.type)),
    };
  }
  return unigramTables(
    pieces.map((piece) => (piece.type === "normal" || piece.type === "user-defined" ? piece.text : undefined)),
    // A user-defined piece gets a bonus, so that it beats any other way to spell it.
    pieces.map((piece) =>
      piece.type === "user-defined" ? Math.fround(0.1 * (Buffer.byteLength(piece.text) - 1)) : piece.score,
    ),
    lowest(pieces.filter((piece) => piece.type === "normal").map(({ score }) => score)),
  );
}

/** A `.model` has no post-processor. Models with a start piece put it first; the others, such as T5, end with theirs. */
function modelFrames(bosId: number, eosId: number): Description["frames"] {
  const framed = (sequence: "A" | "B", typeId: number): FramePart[] => [
    ...(bosId >= 0 ? [{ id: bosId, typeId }] : []),
    { sequence, typeId },
    ...(bosId < 0 && eosId >= 0 ? [{ id: eosId, typeId }] : []),
  ];
  return { single: framed("A", 0), pair: [...framed("A", 0), ...framed("B", 1)] };
}

function modelDecoders({ addDummyPrefix, whitespaceAsSuffix }: SentencePieceModel): Step[] {
  return [
    { type: "Replace", pattern: { String: "▁" }, content: " " },
    { type: "ByteFallback" },
    { type: "Fuse" },
    { type: "Strip", content: " ", start: addDummyPrefix && !whitespaceAsSuffix ? 1 : 0 },
  ];
}
