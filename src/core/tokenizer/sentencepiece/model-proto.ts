import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { InputError, messageOf } from "../../../contracts/errors";

/** In the order of their numbers in `sentencepiece_model.proto`, from 1. */
export const pieceTypes = ["normal", "unknown", "control", "user-defined", "unused", "byte"] as const;
const modelTypes = ["unigram", "bpe", "word", "char"] as const;

export interface Piece {
  text: string;
  score: number;
  type: (typeof pieceTypes)[number];
}

/** The parts of SentencePiece's `ModelProto` that decide ids. A piece's id is its position. */
export interface SentencePieceModel {
  pieces: Piece[];
  type: (typeof modelTypes)[number];
  byteFallback: boolean;
  whitespaceAsSuffix: boolean;
  /** The spellings of the control pieces; a model need not hold them. */
  bosPiece: string;
  eosPiece: string;
  padPiece: string;
  characterMap: Uint8Array;
  addDummyPrefix: boolean;
  removeExtraWhitespaces: boolean;
  escapeWhitespaces: boolean;
}

/** Reads a `.model`, and refuses what SentencePiece itself refuses. `file` names it in errors. */
export function readSentencePieceModel(bytes: Uint8Array, file: string): SentencePieceModel {
  try {
    const model = parseModel(bytes);
    checkPieces(model);
    return model;
  } catch (error) {
    throw new InputError({
      code: "bad-tokenizer",
      message: `This is not a usable SentencePiece model: ${messageOf(error)}.`,
      fix: "Download it again, or give a tokenizer.json.",
      at: { file },
    });
  }
}

// A piece may begin with U+FEFF, which a default decoder would drop.
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

type Fields = Record<number, [WireType, (reader: BinaryReader) => unknown]>;

function readFields(bytes: Uint8Array, fields: Fields): void {
  const reader = new BinaryReader(bytes);
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (fields[number]?.[0] === wireType) fields[number][1](reader);
    else reader.skip(wireType, number);
  }
}

function parseModel(bytes: Uint8Array): SentencePieceModel {
  const model: SentencePieceModel = {
    pieces: [],
    type: "unigram",
    byteFallback: false,
    whitespaceAsSuffix: false,
    bosPiece: "<s>",
    eosPiece: "</s>",
    padPiece: "<pad>",
    characterMap: new Uint8Array(),
    addDummyPrefix: true,
    removeExtraWhitespaces: true,
    escapeWhitespaces: true,
  };
  const { Varint, LengthDelimited, Bit32 } = WireType;
  const trainer: Fields = {
    3: [Varint, (reader) => (model.type = modelTypes[reader.int32() - 1] ?? model.type)],
    24: [Varint, (reader) => (model.whitespaceAsSuffix = reader.bool())],
    35: [Varint, (reader) => (model.byteFallback = reader.bool())],
    46: [LengthDelimited, (reader) => (model.bosPiece = utf8.decode(reader.bytes()))],
    47: [LengthDelimited, (reader) => (model.eosPiece = utf8.decode(reader.bytes()))],
    48: [LengthDelimited, (reader) => (model.padPiece = utf8.decode(reader.bytes()))],
  };
  const normalizer: Fields = {
    2: [LengthDelimited, (reader) => (model.characterMap = reader.bytes())],
    3: [Varint, (reader) => (model.addDummyPrefix = reader.bool())],
    4: [Varint, (reader) => (model.removeExtraWhitespaces = reader.bool())],
    5: [Varint, (reader) => (model.escapeWhitespaces = reader.bool())],
  };
  let piece: Piece;
  const pieceFields: Fields = {
    1: [LengthDelimited, (reader) => (piece.text = utf8.decode(reader.bytes()))],
    2: [Bit32, (reader) => (piece.score = reader.float())],
    3: [Varint, (reader) => (piece.type = pieceTypes[reader.int32() - 1] ?? piece.type)],
  };
  const readPiece = (reader: BinaryReader): void => {
    piece = { text: "", score: 0, type: "normal" };
    readFields(reader.bytes(), pieceFields);
    model.pieces.push(piece);
  };
  readFields(bytes, {
    1: [LengthDelimited, readPiece],
    2: [LengthDelimited, (reader) => readFields(reader.bytes(), trainer)],
    3: [LengthDelimited, (reader) => readFields(reader.bytes(), normalizer)],
  });
  return model;
}

function checkPieces({ pieces, byteFallback }: SentencePieceModel): void {
  const seen = new Set<string>();
  for (const [id, { text, type }] of pieces.entries()) {
    if (text === "") throw new Error(`piece ${id} is empty`);
    // SentencePiece keeps the pieces that can match text apart from the others, so one spelling may be in both.
    const key = (type === "normal" || type === "user-defined" || type === "unused" ? "+" : "-") + text;
    if (seen.has(key)) throw new Error(`the piece ${JSON.stringify(text)} is defined twice`);
    if (type === "byte" && !/^<0x[0-9A-F]{2}>$/.test(text)) throw new Error(`byte piece ${id} names no byte`);
    seen.add(key);
  }
  const count = (type: Piece["type"]): number => pieces.filter((piece) => piece.type === type).length;
  if (count("unknown") !== 1) throw new Error(`it has ${count("unknown")} unknown pieces and needs exactly one`);
  if (count("byte") !== (byteFallback ? 256 : 0)) {
    throw new Error(`it has ${count("byte")} byte pieces with byte fallback ${byteFallback ? "on" : "off"}`);
  }
}
