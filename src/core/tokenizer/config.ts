import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError, messageOf } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import type { Description } from "./compiled";
import type { Watch } from "./locate";
import type { TokenizerConfig } from "./tokenizer";

type Settings = Record<string, unknown>;

/** `tokenizer_config.json`, `special_tokens_map.json` and `generation_config.json`; empty where a file is absent. */
export interface ConfigFiles {
  tokenizer: Settings;
  specialTokens: Settings;
  generation: Settings;
}

export const noConfigFiles: ConfigFiles = { tokenizer: {}, specialTokens: {}, generation: {} };

export async function readConfigFiles(folder: string, watch: Watch): Promise<ConfigFiles> {
  const [tokenizer, specialTokens, generation] = await Promise.all(
    ["tokenizer_config.json", "special_tokens_map.json", "generation_config.json"].map((name) =>
      readSettings(watch(join(folder, name))),
    ),
  );
  return { tokenizer, specialTokens, generation };
}

async function readSettings(file: string): Promise<Settings> {
  try {
    // Python writes Infinity and NaN, which are not JSON.
    const text = (await readFile(file, "utf8"))
      .replace(/^\ufeff/, "")
      .replace(/(?<=": )(-?Infinity|NaN)(?=,?\r?\n)/g, "null");
    const settings: unknown = JSON.parse(text);
    if (!isSettings(settings)) throw new Error("it does not hold a JSON object");
    return settings;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return {};
    throw new InputError({
      code: "bad-tokenizer",
      message: `This file of the tokenizer cannot be read: ${messageOf(error)}.`,
      fix: "Mend it, or download it again.",
      at: { file },
    });
  }
}

function isSettings(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A token is written as its text, or as an object with `content`. */
function contentOf(value: unknown): string | undefined {
  const content = isSettings(value) ? value.content : value;
  return typeof content === "string" ? content : undefined;
}

/** What transformers' classes assume when the files name nothing; the first set that the vocabulary holds serves. */
const customaryTokens: Record<string, string>[] = [
  { unk_token: "[UNK]", sep_token: "[SEP]", pad_token: "[PAD]", cls_token: "[CLS]", mask_token: "[MASK]" },
  {
    bos_token: "<s>",
    eos_token: "</s>",
    unk_token: "<unk>",
    sep_token: "</s>",
    pad_token: "<pad>",
    cls_token: "<s>",
    mask_token: "<mask>",
  },
  { eos_token: "</s>", unk_token: "<unk>", pad_token: "<pad>" },
  { bos_token: "<s>", eos_token: "</s>", unk_token: "<unk>" },
];

function defaultTokens({ namedTokens, addedTokens }: Description): Record<string, string> {
  if (namedTokens) return namedTokens;
  const special = addedTokens.filter((token) => token.special).map((token) => token.content);
  // GPT-2 has one special token, and its files name none.
  if (special.join() === "<|endoftext|>")
    return { bos_token: special[0], eos_token: special[0], unk_token: special[0] };
  return customaryTokens.find((tokens) => Object.values(tokens).every((token) => special.includes(token))) ?? {};
}

export function interpretConfig(
  files: ConfigFiles,
  description: Description,
  idOf: (token: string) => number | undefined,
): TokenizerConfig {
  // As in transformers, the older file counts only beside a config that predates `added_tokens_decoder`.
  const settings = files.tokenizer.added_tokens_decoder
    ? { ...files.specialTokens, ...files.tokenizer }
    : { ...files.tokenizer, ...files.specialTokens };
  const extra = settings.extra_special_tokens;
  const named = Object.entries({ ...settings, ...(isSettings(extra) ? extra : {}) }).flatMap(([name, value]) => {
    const content = name.endsWith("_token") ? contentOf(value) : undefined;
    return content === undefined ? [] : [[name, content]];
  });
  const saved = description.savedSettings ?? {};
  const specialTokens: Record<string, string> = {
    ...(saved.pad_token !== undefined && idOf(saved.pad_token) !== undefined && { pad_token: saved.pad_token }),
    ...(named.length > 0 ? Object.fromEntries(named) : defaultTokens(description)),
  };
  const classPadsLeft = /^(Llama|CodeLlama|Gemma|Cohere|XLNet|Siglip2)Tokenizer$/.test(classOf(files) ?? "");
  const paddingSide = settings.padding_side ?? saved.padding_side ?? (classPadsLeft ? "left" : "right");
  const additional = [settings.additional_special_tokens, extra].flatMap((list) => (Array.isArray(list) ? list : []));
  const eosId = specialTokens.eos_token === undefined ? undefined : idOf(specialTokens.eos_token);
  const stopIds = [eosId, files.generation.eos_token_id].flat().filter((id): id is number => Number.isInteger(id));
  const { model_max_length: maxLength, model_input_names: inputs } = settings;
  return {
    specialTokens,
    additionalSpecialTokens: [...new Set(additional.flatMap((token) => contentOf(token) ?? []))],
    stopIds: [...new Set(stopIds)],
    // transformers writes 1e30 for "no limit".
    ...(typeof maxLength === "number" && maxLength > 0 && maxLength < 1e9 ? { modelMaxLength: maxLength } : {}),
    paddingSide: paddingSide === "left" ? "left" : "right",
    truncationSide: (settings.truncation_side ?? saved.truncation_side) === "left" ? "left" : "right",
    hasTypeIds: Array.isArray(inputs) ? inputs.includes("token_type_ids") : classHasTypeIds(files, description),
  };
}

function classOf(files: ConfigFiles): string | undefined {
  const name = files.tokenizer.tokenizer_class;
  return typeof name === "string" ? name.replace(/Fast$/, "") : undefined;
}

function classHasTypeIds(files: ConfigFiles, description: Description): boolean {
  const name = classOf(files);
  if (name === undefined) return description.family === "wordpiece";
  return /^(Bert|Electra|Deberta(V2)?|MobileBert|SqueezeBert|ConvBert|Funnel|LayoutLM|RoFormer)Tokenizer$/.test(name);
}

/** Warns where transformers' `AutoTokenizer`, which rebuilds the pipeline from the class, is known to give other ids. */
export function classWarnings(files: ConfigFiles, description: Description, file: string): Problem[] {
  const name = classOf(files);
  const { family, splitsLikeGpt2, prependsInNormalizer } = description;
  const difference =
    name === "LlamaTokenizer" && family === "byte-level"
      ? "it loses the spaces of this byte-level vocabulary"
      : name === "LlamaTokenizer" && family === "sentencepiece"
        ? "it treats runs of spaces, leading spaces and special tokens in text otherwise"
        : name === "LlamaTokenizer" && prependsInNormalizer
          ? "it treats a space at the start of a text or after a special token otherwise"
          : name === "GPT2Tokenizer" && family === "byte-level" && !splitsLikeGpt2
            ? "it splits words by GPT-2's pattern"
            : undefined;
  if (!difference) return [];
  return [
    {
      code: "tokenizer-class-differs",
      severity: "warning",
      message: `The trainer may see other ids: transformers 5 rebuilds this tokenizer as ${name}, and ${difference}. Tokenloom follows this file.`,
      fix:
        family === "sentencepiece"
          ? "Give the tokenizer.json that the trainer saves."
          : 'To train with these ids, set tokenizer_class to "PreTrainedTokenizerFast" in tokenizer_config.json.',
      at: { file },
    },
  ];
}
