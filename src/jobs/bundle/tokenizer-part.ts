import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { BundleFormat } from "../../contracts/bundle";
import { InputError } from "../../contracts/errors";
import { identify } from "../../core/bundle/identify";
import { Region } from "../../core/bundle/region";
import type { JobContext } from "../context";
import { resolveTokenizer } from "../tokenizer-source";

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
  const { file, folder } = await resolveTokenizer(source, context);
  if (file === undefined) {
    throw new InputError({
      code: "tokenizer-not-found",
      message: "This tokenizer has no file to bundle.",
      at: { file: source },
    });
  }
  // The model's own SentencePiece file is exact, where a conversion may not be.
  const own = join(folder ?? source, "tokenizer.model");
  const isOwnUsable =
    format === "task" &&
    existsSync(own) &&
    (await Region.withFiles(async (open) => identify(open(own)) === "sentencepiece"));
  return { file: isOwnUsable ? own : file, describesTraining: true };
}
