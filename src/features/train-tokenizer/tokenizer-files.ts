// A tokenizer's folder, in the form that transformers 4 and 5 both load.
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { SavedTokenizer } from "../../contracts/prepare";
import { splitPatterns } from "../../core/tokenizer/patterns";
import { makeFolder } from "../../io/folders";
import { stringifyJson } from "../../json/stringify";
import { type JsonObject, objectOf } from "../../json/value";
import { sha256Of } from "../../pass/manifest";
import { CHAT_TOKENS, INSTRUCT_TEMPLATE } from "./instruct";
import type { TrainingPlan } from "./plan";
import type { Bpe } from "./train";

export interface TokenizerFolder {
  /** The text of each file, by its path in the folder. */
  files: Record<string, string>;
  summary: SavedTokenizer;
}

export function specialTokenEntry(content: string, id: number): JsonObject {
  return { id, content, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
}

export function configText(namedTokens: Record<string, string>, others: string[], settings: object = {}): string {
  const named = Object.values(namedTokens);
  const config = {
    // Version 4 does not know the class that 5 writes, and with a model's own class 5 rebuilds the pipeline.
    tokenizer_class: "PreTrainedTokenizerFast",
    ...namedTokens,
    additional_special_tokens: [...new Set(others)].filter((token) => !named.includes(token)),
    model_input_names: ["input_ids", "attention_mask"],
    clean_up_tokenization_spaces: false,
    ...settings,
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

function byteLevel(settings: JsonObject = {}): JsonObject {
  return { type: "ByteLevel", add_prefix_space: true, trim_offsets: true, use_regex: true, ...settings };
}

function preTokenizer(pattern: TrainingPlan["pattern"]): JsonObject {
  if (pattern === "gpt2") return byteLevel({ add_prefix_space: false });
  const split = { type: "Split", pattern: { Regex: splitPatterns[pattern] }, behavior: "Isolated", invert: false };
  return { type: "Sequence", pretokenizers: [split, byteLevel({ add_prefix_space: false, use_regex: false })] };
}

/** `tokenizer.json` is what `ByteLevelBPETokenizer.save` writes. */
export function trainedFolder({ tokens, merges }: Bpe, plan: TrainingPlan): TokenizerFolder {
  const special = [...new Set([...plan.specialTokens, ...(plan.instruct ? CHAT_TOKENS : [])])];
  let vocabSize = tokens.length;
  const ids = special.map((token): [string, number] => {
    const id = tokens.indexOf(token);
    return [token, id < 0 ? vocabSize++ : id];
  });
  const tokenizer = {
    version: "1.0",
    truncation: null,
    padding: null,
    added_tokens: ids.map(([token, id]) => specialTokenEntry(token, id)),
    normalizer: null,
    pre_tokenizer: preTokenizer(plan.pattern),
    post_processor: byteLevel({ trim_offsets: false }),
    decoder: byteLevel(),
    model: {
      type: "BPE",
      dropout: null,
      unk_token: null,
      continuing_subword_prefix: null,
      end_of_word_suffix: null,
      fuse_unk: false,
      byte_fallback: false,
      ignore_merges: false,
      vocab: objectOf(tokens.map((token, id) => [token, id])),
      merges,
    },
  };
  return {
    files: {
      "tokenizer.json": stringifyJson(tokenizer, 2),
      "tokenizer_config.json": configText(plan.namedTokens, special),
      ...(plan.instruct ? { "chat_template.jinja": INSTRUCT_TEMPLATE } : {}),
    },
    summary: { vocab_size: vocabSize, special_tokens: Object.fromEntries(ids), has_chat_template: plan.instruct },
  };
}

/** What transformers and Tokenloom read from a tokenizer's folder beside its `tokenizer.json`, if they find it. */
export const LOADED_WITH_TOKENIZER = [
  "added_tokens.json",
  "special_tokens_map.json",
  "chat_template.jinja",
  "chat_template.json",
  "additional_chat_templates",
  "tokenizer.model",
  "vocab.json",
  "merges.txt",
];

export function trainedFileNames({ instruct }: { instruct: boolean }): string[] {
  return ["tokenizer.json", "tokenizer_config.json", ...(instruct ? ["chat_template.jinja"] : [])];
}

/** Gives each file's hash, under `prefix` and its path. */
export async function writeFolder(
  folder: string,
  { files }: TokenizerFolder,
  prefix = "",
): Promise<Record<string, string>> {
  const hashes: Record<string, string> = {};
  for (const [name, text] of Object.entries(files)) {
    await makeFolder(dirname(join(folder, name)));
    await writeFile(join(folder, name), text);
    hashes[prefix + name] = sha256Of(text);
  }
  return hashes;
}
