// A bundle's tokenizer, as a runtime uses it.
import { createContext, Script } from "node:vm";
import { InputError } from "../../contracts/errors";
import { fallbackByte, spell, spelledBytes } from "../../core/tokenizer/byte-spelling";
import { createTokenizer, type Folders, tokenizerSpecFromBytes } from "../../core/tokenizer/load";
import { readSentencePieceModel } from "../../core/tokenizer/sentencepiece/model-proto";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import type { Entry } from "./container";
import { identify, wrongKind } from "./identify";
import { inflateTokenizer, MAX_TOKENIZER_SIZE } from "./litertlm";
import type { Region } from "./region";

const TIME_LIMIT_IN_MS = 3000;

export interface DeviceTokenizer {
  kind: "sentencepiece" | "tokenizer-json";
  /** The same tokenizer without the bytes-to-unicode mapping. */
  plain: Tokenizer;
  /** By id. */
  pieces: (string | undefined)[];
  /** One past the last id that ordinary text gives: added and byte pieces do not count. */
  numOrdinary: number;
  specialIds: number[];
  /** What SentencePiece never matches in text. */
  controlPieces: string[];
  /** Only SentencePiece's: the runtime treats a tokenizer.json's unknown token like any other. */
  unknownId?: number;
  byteFallback: boolean;
  /** Whether a space is `Ġ`, as in a model that needs the bytes-to-unicode mapping. */
  spellsBytes: boolean;
  idOf(piece: string): number | undefined;
  encode(text: string): number[];
  /** What the device prints for a token. */
  bytesOf(id: number): Uint8Array;
}

function refuseOtherKinds(file: Region): void {
  const kind = identify(file);
  // A SentencePiece model need not begin with a short piece, so an unknown file is left to its parser.
  if (kind === "sentencepiece" || kind === "unknown") return;
  if (kind === "json") throw wrongKind(file, "not-a-tokenizer", "a SentencePiece model", "Build the bundle again.");
  const fix = kind === "gguf" || kind === "safetensors" ? "Give the model's tokenizer.json or .model." : undefined;
  throw wrongKind(file, "not-a-tokenizer", "a tokenizer", fix);
}

/** A tokenizer.json brings its own regular expressions, which may backtrack without end. Only `vm` can stop one. */
function encoderWithDeadline(plain: Tokenizer, file: Region): DeviceTokenizer["encode"] {
  const [script, scope] = [new Script("plain.encode(text)"), createContext({ plain })];
  return (text) => {
    try {
      return [
        ...script.runInContext(Object.assign(scope, { text }), {
          timeout: TIME_LIMIT_IN_MS + Math.ceil(text.length / 20),
        }),
      ];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw file.damaged("its tokenizer does not come to an end");
    }
  };
}

function fromJson(plain: Tokenizer, file: Region): DeviceTokenizer {
  const pieces = Array.from({ length: plain.info.vocab_size }, (_, id) => plain.idToToken(id));
  const added = new Set(plain.addedTokens.map(({ id }) => id));
  return {
    kind: "tokenizer-json",
    plain,
    pieces,
    numOrdinary: pieces.findLastIndex((_, id) => !added.has(id)) + 1,
    specialIds: [...added],
    controlPieces: [],
    byteFallback: false,
    spellsBytes: false,
    idOf: (piece) => plain.tokenToId(piece),
    encode: encoderWithDeadline(plain, file),
    bytesOf: (id) => plain.tokenBytes(id),
  };
}

function fromSentencePiece(plain: Tokenizer, bytes: Uint8Array, bytesToUnicode: boolean): DeviceTokenizer {
  const { pieces, byteFallback } = readSentencePieceModel(bytes, plain.info.name);
  const isNormal = (text: string): boolean => pieces[plain.tokenToId(text) ?? -1]?.type === "normal";
  return {
    kind: "sentencepiece",
    plain,
    pieces: pieces.map(({ text }) => text),
    numOrdinary: pieces.findLastIndex(({ type }) => type === "normal") + 1,
    specialIds: pieces.flatMap(({ type }, id) => (type === "control" || type === "user-defined" ? id : [])),
    controlPieces: pieces.flatMap(({ type, text }) => (type === "control" ? text : [])),
    unknownId: pieces.findIndex(({ type }) => type === "unknown"),
    byteFallback,
    spellsBytes: isNormal("Ġ") && !byteFallback && plain.tokenToId("▁") === undefined,
    idOf: (piece) => plain.tokenToId(piece),
    encode: (text) => [...plain.encode(bytesToUnicode ? spell(text) : text)],
    bytesOf(id) {
      const { text = "", type } = pieces[id] ?? {};
      if (type === "byte") return Uint8Array.of(fallbackByte(text) ?? 0);
      return bytesToUnicode ? spelledBytes(text) : Buffer.from(text.replaceAll("▁", " "));
    },
  };
}

export async function loadDeviceTokenizer(
  { kind, data }: Entry,
  bytesToUnicode: boolean,
  folders: Folders,
): Promise<DeviceTokenizer> {
  if (kind === "sentencepiece") refuseOtherKinds(data);
  const bytes = kind === "sentencepiece" ? data.whole("a tokenizer", MAX_TOKENIZER_SIZE) : inflateTokenizer(data);
  try {
    const plain = await createTokenizer(await tokenizerSpecFromBytes(bytes, data.at.file, folders));
    return kind === "sentencepiece" ? fromSentencePiece(plain, bytes, bytesToUnicode) : fromJson(plain, data);
  } catch (error) {
    throw error instanceof InputError ? new InputError({ ...error.problem, at: data.at }) : error;
  }
}
