// The steps that transformers' classes put around a vocabulary, and where those differ from a tokenizer.json's own.
import { otherPatterns, splitPatterns } from "../patterns";
import { flatten, type ModelSettings, prependSchemeOf, type RawFile, type Step } from "../tokenizer-json";
import type { AutoClass } from "./class-of";
import type { AutoSettings } from "./settings";

export type Pipeline = Pick<RawFile, "normalizer" | "pre_tokenizer" | "decoder"> & { model: ModelSettings };

const NFC = { type: "NFC" };
const byteLevel = (add_prefix_space: boolean, use_regex: boolean): Step => ({
  type: "ByteLevel",
  add_prefix_space,
  trim_offsets: true,
  use_regex,
});
export const replace = (from: string, content: string): Step => ({
  type: "Replace",
  pattern: { String: from },
  content,
});

/** With no pattern, words are split by GPT-2's. */
export function byteLevelPipeline(pattern?: string, addsSpace = false): Pipeline {
  const split = { type: "Split", pattern: { Regex: pattern }, behavior: "Isolated", invert: false };
  return {
    pre_tokenizer: pattern
      ? { type: "Sequence", pretokenizers: [split, byteLevel(addsSpace, false)] }
      : byteLevel(addsSpace, true),
    decoder: byteLevel(true, true),
    model: { type: "BPE" },
  };
}

export function byteFallbackPipeline(stripsSpace: boolean, unk_token?: string): Pipeline {
  const strip = stripsSpace ? [{ type: "Strip", content: " ", start: 1, stop: 0 }] : [];
  return {
    decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "ByteFallback" }, { type: "Fuse" }, ...strip] },
    model: { type: "BPE", unk_token, fuse_unk: true, byte_fallback: true },
  };
}

/** Nothing for a class whose steps we do not know. */
export function pipelineOf({ pipeline, tokens }: AutoClass, { options, named }: AutoSettings): Pipeline | undefined {
  const { add_prefix_space } = options;
  const unk_token = named.unk_token?.content ?? tokens?.unk_token;
  switch (pipeline) {
    case "GPT2Tokenizer":
    case "RobertaTokenizer":
      return byteLevelPipeline(undefined, add_prefix_space);
    case "GPTNeoXTokenizer":
      return { ...byteLevelPipeline(undefined, add_prefix_space), normalizer: NFC };
    case "Qwen2Tokenizer":
      return { ...byteLevelPipeline(splitPatterns.qwen, add_prefix_space), normalizer: NFC };
    case "Qwen3_5Tokenizer":
      return { ...byteLevelPipeline(otherPatterns.qwen35, add_prefix_space), normalizer: NFC };
    case "BertTokenizer":
      return {
        normalizer: {
          type: "BertNormalizer",
          clean_text: true,
          handle_chinese_chars: options.tokenize_chinese_chars ?? true,
          strip_accents: options.strip_accents ?? null,
          lowercase: options.do_lower_case ?? true,
        },
        pre_tokenizer: { type: "BertPreTokenizer" },
        decoder: { type: "WordPiece", prefix: "##", cleanup: true },
        model: { type: "WordPiece", unk_token, continuing_subword_prefix: "##", max_input_chars_per_word: 100 },
      };
    case "LlamaTokenizer": {
      const prepend_scheme = add_prefix_space === false ? "never" : options.legacy ? "always" : "first";
      return {
        ...byteFallbackPipeline(add_prefix_space !== false),
        pre_tokenizer: { type: "Metaspace", replacement: "▁", prepend_scheme, split: false },
      };
    }
    case "GemmaTokenizer":
      return { ...byteFallbackPipeline(false, unk_token), normalizer: replace(" ", "▁") };
    default:
      return undefined;
  }
}

/** Equal for steps that do the same, however a file spells them. */
function effectOf(step: Step): unknown[] {
  switch (step.type) {
    case "ByteLevel":
      return [
        ...(step.add_prefix_space ? ["space"] : []),
        ...(step.use_regex === false ? [] : [splitPatterns.gpt2]),
        "bytes",
      ];
    case "Split":
      // Gemma splits at spaces, of which its normalizer has left none.
      if (step.pattern?.String === " ") return [];
      return step.behavior === (step.invert ? "Removed" : "Isolated") ? [step.pattern?.Regex] : [step];
    case "BertNormalizer":
      return [step.clean_text, step.handle_chinese_chars, step.strip_accents ?? step.lowercase, step.lowercase];
    case "Metaspace":
      return [step.type, prependSchemeOf(step), step.split !== false];
    default:
      return [step.type, step.pattern, step.content];
  }
}

/** In words, what the class does otherwise than the file. */
export function differenceFrom(file: RawFile, autoClass: AutoClass, settings: AutoSettings): string | undefined {
  const own = autoClass.rebuilds ? pipelineOf(autoClass, settings) : undefined;
  if (!own) return undefined;
  const differs = (part: "normalizer" | "pre_tokenizer"): boolean =>
    JSON.stringify(flatten(file[part]).flatMap(effectOf)) !== JSON.stringify(flatten(own[part]).flatMap(effectOf));
  if (!differs("normalizer") && !differs("pre_tokenizer")) return undefined;
  if (own.model.byte_fallback) {
    return isByteLevel(file)
      ? "it loses the spaces of this byte-level vocabulary"
      : "it treats a space at the start of a text or after a special token otherwise";
  }
  return differs("pre_tokenizer")
    ? "it splits words by its own rules"
    : "it has its own normalizer, which changes letter case, accents or Unicode forms otherwise";
}

export function isByteLevel(file: RawFile): boolean {
  return [file.pre_tokenizer, file.decoder].flatMap(flatten).some(({ type }) => type === "ByteLevel");
}
