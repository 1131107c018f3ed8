// What the files beside a vocabulary say of named tokens, stop tokens and padding, and what to warn of.
import type { Problem } from "../../contracts/problem";
import type { AutoSettings } from "./auto/settings";
import type { Description } from "./compiled";
import { type ConfigFiles, modelSetting } from "./config-files";
import type { TokenizerConfig } from "./tokenizer";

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

const idsIn = (value: unknown): number[] => [value].flat().filter((id): id is number => Number.isInteger(id));

function generateStopOf({ generation, model }: ConfigFiles): TokenizerConfig["generateStop"] {
  if (generation) return { ids: idsIn(generation.eos_token_id), file: "generation_config.json" };
  return model && { ids: idsIn(modelSetting(model, "eos_token_id")), file: "config.json" };
}

export function interpretConfig(
  files: ConfigFiles,
  auto: AutoSettings,
  description: Description,
  idOf: (token: string) => number | undefined,
): TokenizerConfig {
  const { autoClass, savedSettings: saved = {} } = description;
  const settings = files.tokenizer;
  const ofClass = Object.entries(autoClass?.tokens ?? {}).filter(
    ([name, token]) => !(name in auto.named) && idOf(token) !== undefined,
  );
  const stated = Object.entries(auto.named).flatMap(([name, entry]) => (entry ? [[name, entry.content]] : []));
  const named = [...stated, ...ofClass];
  const specialTokens: Record<string, string> = {
    ...(saved.pad_token !== undefined && idOf(saved.pad_token) !== undefined && { pad_token: saved.pad_token }),
    ...(named.length > 0 ? Object.fromEntries(named) : defaultTokens(description)),
  };
  const paddingSide = settings.padding_side ?? saved.padding_side ?? (autoClass?.padsLeft ? "left" : "right");
  const eosId = specialTokens.eos_token === undefined ? undefined : idOf(specialTokens.eos_token);
  const generateStop = generateStopOf(files);
  const { model_max_length: maxLength, model_input_names: inputs } = settings;
  const classHasTypeIds = auto.declaredClass || autoClass ? autoClass?.hasTypeIds : description.family === "wordpiece";
  return {
    specialTokens,
    additionalSpecialTokens: [...new Set(auto.extra?.map(({ content }) => content))],
    stopIds: description.gguf?.stopIds ?? [...new Set([...idsIn(eosId), ...(generateStop?.ids ?? [])])],
    ...(generateStop && { generateStop }),
    // transformers writes 1e30 for "no limit".
    ...(typeof maxLength === "number" && maxLength > 0 && maxLength < 1e9 ? { modelMaxLength: maxLength } : {}),
    paddingSide: paddingSide === "left" ? "left" : "right",
    truncationSide: (settings.truncation_side ?? saved.truncation_side) === "left" ? "left" : "right",
    hasTypeIds: Array.isArray(inputs) ? inputs.includes("token_type_ids") : classHasTypeIds === true,
  };
}

/** Where `AutoTokenizer` is known to give other ids, and where the files leave something unsaid. */
export function loadingWarnings(description: Description, auto: AutoSettings, file: string): Problem[] {
  const { autoClass, difference, assumption, family, splitsSpecialTokens } = description;
  const warnings: Problem[] = [];
  const warn = (code: Problem["code"], message: string, fix: string): void =>
    void warnings.push({ code, severity: "warning", message, fix, at: { file } });
  const useSaved = "Give the tokenizer.json that the trainer saves.";
  if (difference) {
    const name = autoClass?.name ?? auto.declaredClass;
    warn(
      "tokenizer-class-differs",
      auto.rebuildAs && family !== "sentencepiece"
        ? `The trainer's transformers rebuilds this tokenizer as ${name}, and ${difference}. These are the trainer's ids, and a server that follows this file gets others.`
        : `The trainer may see other ids: transformers 5 rebuilds this tokenizer${name ? ` as ${name}` : ""}, and ${difference}. Tokenloom follows this file.`,
      family === "sentencepiece"
        ? useSaved
        : autoClass?.isForced
          ? `The model_type "${auto.modelType}" decides that class. To train with these ids, load the tokenizer with PreTrainedTokenizerFast in place of AutoTokenizer.`
          : 'To train with the ids of this file, set tokenizer_class to "PreTrainedTokenizerFast" in tokenizer_config.json.',
    );
  }
  if (assumption) warn("tokenizer-assumed", `${assumption}.`, useSaved);
  if (description.gguf?.model === "gpt2" && description.gguf.pre === undefined) {
    warn(
      "tokenizer-assumed",
      "This GGUF file does not name its pre-tokenizer, so llama.cpp splits words by a default pattern, and so does Tokenloom.",
      "Convert the model again with a recent llama.cpp.",
    );
  }
  if (splitsSpecialTokens) {
    warn(
      "special-tokens-split",
      "split_special_tokens is on, so a special token in a text becomes ordinary pieces. So do a chat template's markers.",
      "To train on chats, turn it off in tokenizer_config.json.",
    );
  }
  return warnings;
}
