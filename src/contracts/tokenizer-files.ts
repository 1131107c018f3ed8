/** The names under which a model keeps its vocabulary, the preferred first. */
export const VOCABULARY_FILES = [
  "tokenizer.json",
  "tokenizer.model",
  "spiece.model",
  "sentencepiece.bpe.model",
  "spm.model",
  "tekken.json",
  "tiktoken.model",
  "vocab.json",
  "vocab.txt",
];

/** Goes with a `vocab.json`. */
export const MERGES_FILE = "merges.txt";

/** Names the base model, whose tokenizer serves an adapter that saved none. */
export const ADAPTER_FILE = "adapter_config.json";
