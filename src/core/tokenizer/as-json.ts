// A loaded tokenizer as one `tokenizer.json`, for the jobs that save it.
import { readVocabulary } from "./auto/read-vocabulary";
import { autoSettingsOf } from "./auto/settings";
import { noConfigFiles, readConfigFiles } from "./config-files";
import type { TokenizerSpec } from "./load";
import { locateTokenizer } from "./locate";
import { companionsOf, readWhole } from "./tables-of";

/** The file's own text where that says it all. Nothing for a SentencePiece model or a GGUF file. */
export async function tokenizerJsonText({ file, folder, description }: TokenizerSpec): Promise<string | undefined> {
  if (file === undefined || description.family === "sentencepiece" || description.gguf) return undefined;
  const bytes = readWhole(file);
  if (!description.departure) return new TextDecoder().decode(bytes);
  const files = folder === undefined ? noConfigFiles : await readConfigFiles(folder, (path) => path);
  const companions = companionsOf(await locateTokenizer(file, (path) => path), autoSettingsOf(files));
  const read = readVocabulary({ file, bytes, ...companions });
  if ("pieces" in read) return undefined;
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false };
  const added_tokens = description.addedTokens.map((token) => ({ ...flags, ...token }));
  return JSON.stringify({ version: "1.0", ...read.json, added_tokens }, null, 2);
}
