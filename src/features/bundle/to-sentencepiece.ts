// A .task takes only SentencePiece. Ids are kept; the pre-tokenizer is lost, so the result must be measured.
import { isUtf8 } from "node:buffer";
import { InputError } from "../../contracts/errors";
import { fallbackByte, fallbackToken, spell, spelledBytes } from "../../core/tokenizer/byte-spelling";
import { type Piece, pieceTypes } from "../../core/tokenizer/sentencepiece/model-proto";
import type { TokenizerJson } from "../../core/tokenizer/tokenizer-json";

import { encodeFields } from "../../serving/bundle/protobuf";

/** SentencePiece merges the pair whose result scores highest, so a token scores by the first merge that makes it. */
function scoresOf({ model, tokens, idOf }: TokenizerJson): (number | undefined)[] {
  if (Array.isArray(model.vocab)) return model.vocab.map(([, score]) => score);
  const scores = new Array<number | undefined>(tokens.length);
  for (const [rank, merge] of (model.merges ?? []).entries()) {
    const id = idOf(Array.isArray(merge) ? merge.join("") : String(merge).replace(" ", ""));
    if (id !== undefined) scores[id] ??= -1 - rank;
  }
  return scores;
}

/** A byte-level token as real text. One that holds part of a character has no such form and keeps its spelling. */
function decoded(token: string): Omit<Piece, "score"> {
  const bytes = Buffer.from(spelledBytes(token));
  if (bytes.length === 1) return { text: fallbackToken(bytes[0]), type: "byte" };
  return isUtf8(bytes) && !bytes.includes(0)
    ? { text: bytes.toString(), type: "normal" }
    : { text: token, type: "unused" };
}

/** SentencePiece refuses a spelling that comes twice. Pieces that can match text keep theirs. */
function makeUnique(pieces: Piece[]): void {
  const taken = new Set<string>();
  for (const type of ["byte", "user-defined", "normal", "unused", "unknown"]) {
    for (const [id, piece] of pieces.entries()) {
      if (piece.type !== type) continue;
      while (piece.text === "" || piece.text.includes("\0") || taken.has(piece.text)) {
        piece.text = `${piece.text.replaceAll("\0", "")}<${id}>`;
        if (type !== "unknown") piece.type = "unused";
      }
      taken.add(piece.text);
    }
  }
}

function piecesOf(json: TokenizerJson, byteLevel: boolean, bytesToUnicode: boolean): Piece[] {
  const { model, tokens, addedTokens } = json;
  const scores = scoresOf(json);
  const lowest = -2 - (model.merges?.length ?? 0);
  const pieces = Array.from(tokens, (token = "", id): Piece => {
    const score = scores[id] ?? lowest;
    if (byteLevel && !bytesToUnicode) return { ...decoded(token), score };
    const byte = model.byte_fallback ? fallbackByte(token) : undefined;
    return byte === undefined
      ? { text: token, type: "normal", score }
      : { text: fallbackToken(byte), type: "byte", score };
  });
  for (const { id, content } of addedTokens) {
    if (pieces[id]?.type === "byte") continue;
    pieces[id] = { text: bytesToUnicode ? spell(content) : content, type: "user-defined", score: 0 };
  }
  const whole = Array.from(pieces, (piece): Piece => piece ?? { text: "", type: "unused", score: lowest });

  const bytes = new Set(whole.filter(({ type }) => type === "byte").map(({ text }) => text));
  for (let byte = 0; byte < 256 && bytes.size > 0; byte++) {
    if (!bytes.has(fallbackToken(byte))) whole.push({ text: fallbackToken(byte), type: "byte", score: 0 });
  }
  // A byte-level model's "unknown" token is often its stop token too, and the runtime cannot stop at the unknown piece.
  const unknownId = byteLevel ? undefined : (model.unk_id ?? json.idOf(model.unk_token ?? ""));
  if (unknownId !== undefined && whole[unknownId] && whole[unknownId].type !== "byte")
    whole[unknownId].type = "unknown";
  else whole.push({ text: "<unk>", type: "unknown", score: 0 });
  makeUnique(whole);
  return whole;
}

export function toSentencePiece(json: TokenizerJson, bytesToUnicode: boolean, file: string): Uint8Array {
  const { model, normalizers, preTokenizers, decoders } = json;
  const steps = [...normalizers, ...preTokenizers, ...decoders];
  const byteLevel = steps.some(({ type }) => type === "ByteLevel");
  if (
    (model.type !== "BPE" && model.type !== "Unigram") ||
    model.end_of_word_suffix ||
    model.continuing_subword_prefix
  ) {
    const message = `A .task takes only SentencePiece, and this ${model.type} tokenizer has no such form.`;
    throw new InputError({ code: "tokenizer-not-convertible", message, fix: "Build a .litertlm.", at: { file } });
  }
  const pieces = piecesOf(json, byteLevel, bytesToUnicode && byteLevel);
  const addsSpace = [...normalizers, ...preTokenizers].some(
    ({ type, prepend_scheme, add_prefix_space }) =>
      type === "Prepend" ||
      (type === "Metaspace" ? prepend_scheme !== "never" && add_prefix_space !== false : add_prefix_space),
  );
  const characterMap = normalizers.find(({ precompiled_charsmap }) => precompiled_charsmap)?.precompiled_charsmap;
  const absent = -1;
  return encodeFields({
    1: pieces.map(({ text, score, type }) => ({
      1: text,
      2: Float32Array.of(score),
      3: type === "normal" ? undefined : pieceTypes.indexOf(type) + 1,
    })),
    2: {
      3: model.type === "BPE" ? 2 : 1,
      4: pieces.length,
      35: Number(pieces.some(({ type }) => type === "byte")),
      40: pieces.findIndex(({ type }) => type === "unknown"),
      41: absent,
      42: absent,
      45: pieces.find(({ type }) => type === "unknown")?.text,
    },
    3: {
      1: characterMap ? "user_defined" : "identity",
      2: characterMap ? Buffer.from(characterMap, "base64") : undefined,
      // These three are true unless written.
      3: Number(addsSpace && !(byteLevel && bytesToUnicode)),
      4: Number(Boolean(characterMap)),
      5: Number(!byteLevel),
    },
  });
}
