import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { BundleFormat } from "../../contracts/bundle";
import { InputError } from "../../contracts/errors";
import { readSentencePieceModel } from "../../core/tokenizer/sentencepiece/model-proto";
import { loadTokenizer } from "../../model/load-tokenizer";
import { identify } from "../../serving/bundle/identify";
import { MAX_TOKENIZER_SIZE } from "../../serving/bundle/litertlm";
import { Region } from "../../serving/bundle/region";
import type { JobContext } from "../../worker/context";

export interface TokenizerPart {
  file: string;
  /** Whether the source also says how the model was trained. A bare SentencePiece model does not. */
  describesTraining: boolean;
}

/** The file that `--tokenizer-model` puts into a bundle. */
export async function locateTokenizerPart(
  source: string,
  format: BundleFormat,
  context: JobContext,
): Promise<TokenizerPart> {
  if (statSync(source, { throwIfNoEntry: false })?.isFile()) {
    const kind = await Region.withFiles(async (open) => identify(open(source)));
    return { file: source, describesTraining: kind === "json" };
  }
  const { file, folder, config, description } = await loadTokenizer(source, context);
  if (file === undefined || (description.departure === "converted" && !file.endsWith("tokenizer.model"))) {
    throw new InputError({
      code: "tokenizer-not-found",
      message: "This tokenizer has neither a tokenizer.json nor a SentencePiece model to bundle.",
      fix: "Load it with transformers' AutoTokenizer and save it again, which writes a tokenizer.json.",
      at: { file: source },
    });
  }
  // The model's own SentencePiece file is exact, where a conversion may not be.
  const own = join(folder ?? source, "tokenizer.model");
  const isOwnUsable = format === "task" && existsSync(own) && (await holdsIds(own, config.stopIds));
  return { file: isOwnUsable ? own : file, describesTraining: true };
}

/** Chat tokens are often added to the tokenizer.json alone, and the file beside it may be an LFS pointer. */
function holdsIds(path: string, ids: number[]): Promise<boolean> {
  return Region.withFiles(async (open) => {
    const file = open(path);
    if (identify(file) !== "sentencepiece") return false;
    const { pieces } = readSentencePieceModel(file.whole("a tokenizer", MAX_TOKENIZER_SIZE), path);
    return ids.every((id) => id < pieces.length);
  });
}
