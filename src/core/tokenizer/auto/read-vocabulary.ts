// Tells the kinds of a tokenizer's file apart by their content.
import { basename, dirname, join } from "node:path";
import { InputError } from "../../../contracts/errors";
import { scanTokenizerJson } from "../scan-json";
import { readSentencePieceModel, type SentencePieceModel } from "../sentencepiece/model-proto";
import { checkedFile, type RawFile } from "../tokenizer-json";
import {
  type AsLoaded,
  bytePairsAsLoaded,
  isTekken,
  piecesAsLoaded,
  ranksAsLoaded,
  tekkenAsLoaded,
  tokenizerJsonAsLoaded,
  tokensBeyond,
  wordPiecesAsLoaded,
} from "./as-loaded";
import { autoClassOf } from "./class-of";
import type { AutoSettings } from "./settings";

export interface VocabularyFiles {
  file: string;
  bytes: Uint8Array;
  /** `merges.txt`, for a `vocab.json`. */
  merges?: Uint8Array;
  settings: AutoSettings;
}

/** `own` is the file as it stands, where it is a `tokenizer.json`. */
export type ReadVocabulary = (AsLoaded & { own?: RawFile }) | (Omit<AsLoaded, "json"> & { pieces: SentencePieceModel });

const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

/** With `engine`, a vocabulary may come as `Scanned`, which serves to build tables and cannot be saved. */
export function readVocabulary(
  { file, bytes, merges, settings }: VocabularyFiles,
  engine?: WebAssembly.Module,
): ReadVocabulary {
  const head = textOf(bytes.subarray(0, 256));
  // A model begins with a line feed and the length of its first piece, which may be the code of `{`.
  if (bytes[0] === 0x0a && bytes[2] === 0x0a && !/^\s*\{\s*"/.test(head)) {
    return readPieces(readSentencePieceModel(bytes, file), settings);
  }
  refuseStandIn(head, file);
  if (basename(file) === "vocab.txt") return wordPiecesAsLoaded(textOf(bytes), file, settings);
  if (/^[A-Za-z0-9+/=]+ \d+\r?\n/.test(head)) return ranksAsLoaded(textOf(bytes), file, settings);
  if (!/^\s*\{/.test(head)) {
    const message = "This is neither a tokenizer.json nor a SentencePiece model nor a list of tiktoken ranks.";
    throw new InputError({
      code: "bad-tokenizer",
      message,
      fix: "Give one of those, or the model's folder.",
      at: { file },
    });
  }
  if (merges) {
    refuseStandIn(textOf(merges.subarray(0, 256)) || "#version", join(dirname(file), "merges.txt"));
    return bytePairsAsLoaded(JSON.parse(textOf(bytes)), textOf(merges), file, settings);
  }
  const json: object = (engine && scanTokenizerJson(bytes, engine)) ?? JSON.parse(textOf(bytes));
  if (isTekken(json)) return tekkenAsLoaded(json, settings);
  const own = checkedFile(json);
  return { ...tokenizerJsonAsLoaded(own, settings), own };
}

function readPieces(pieces: SentencePieceModel, settings: AutoSettings): ReadVocabulary {
  const beyond = tokensBeyond(pieces, settings);
  const converted = beyond.length > 0 || settings.convertsPieces ? piecesAsLoaded(pieces, settings) : undefined;
  if (converted) return converted;
  const autoClass = autoClassOf(settings, false);
  const difference =
    beyond.length > 0
      ? `it adds ${beyond.slice(0, 3).join(", ")}${beyond.length > 3 ? " and more" : ""}, which this model lacks`
      : autoClass?.pipeline === "LlamaTokenizer"
        ? "it treats runs of spaces, leading spaces and special tokens in text otherwise"
        : undefined;
  return { pieces, autoClass, difference };
}

/** What a failed download leaves in a file's place. */
function refuseStandIn(head: string, file: string): void {
  const download = "Download the file itself, or give the model's Hub id.";
  const refusal = (message: string, fix: string): InputError =>
    new InputError({ code: "bad-tokenizer", message, fix, at: { file } });
  if (head.trim() === "") throw refusal("The tokenizer's file is empty.", download);
  if (head.startsWith("version https://git-lfs")) {
    throw refusal("This is a Git LFS pointer, not the tokenizer.", "Run git lfs pull in its repository.");
  }
  if (/^\s*<(!doctype|html|head|body|\?xml|!--)/i.test(head))
    throw refusal("This is a web page, not the tokenizer.", download);
}
