// What the editor calls options and their values. No zod here: views load this file.
import { TRAINER_LABELS } from "./trainer-names";

/** Only where the option's own name, in words, would not do. */
const LABELS: Record<string, string> = {
  against: "Evaluation sets",
  againstConfig: "Config of the evaluation set",
  againstField: "Column of the evaluation prompts",
  againstSplit: "Split of the evaluation set",
  builtIn: "Built-in tokenizer too",
  cache: "Reuse earlier results",
  confThreshold: "Minimum confidence",
  curve: "Compression curve",
  drop: "Faults to drop",
  dropIdenticalAfterCut: "Drop pairs that the cut makes identical",
  droppedOut: "File of dropped rows",
  failOn: "Warnings that fail the check",
  fix: "Faults to repair",
  fixedOut: "File of repairs",
  dtype: "Type of the ids",
  field: "Text column",
  foldSystem: "Fold the system turn into the user's",
  generate: "Ask the server for what is missing",
  ignore: "Codes turned off",
  instruct: "Chat tokens and template",
  map: "Columns",
  maxComparisons: "Pairs for each prompt",
  maxLength: "Maximum length",
  maxNewTokens: "Longest generation",
  maxNumTokens: "Maximum tokens",
  maxRepeats: "Most repeats",
  maxRows: "Rows to compare",
  maxProblems: "Problems to list",
  minFrequency: "Minimum frequency",
  minMargin: "Minimum margin",
  noTemplate: "Count contents alone",
  only: "Only these codes",
  out: "Output",
  overflow: "Longer rows",
  pack: "Packing",
  plainContent: "Make each content a string",
  pattern: "Split pattern",
  serverModel: "Model on the server",
  shardSize: "Rows in a shard",
  strict: "Stop at the first bad row",
  tokenized: "What the trainer saved",
  tokenizedSplit: "Split of what was saved",
  template: "Chat template",
  fetchImages: "Fetch remote images",
  mediaDir: "Folder of media",
  withImages: "Column of images",
  to: "Shape",
  where: "Filter",
  trainedAs: "What training used",
  trainerSet: "Keys of the trainer's config",
  validation: "Validation split",
  validationShare: "Validation split",
  variables: "Template variables",
  vocabSize: "Vocabulary size",
  workers: "Threads",
};

export function optionLabel(name: string): string {
  const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return Object.hasOwn(LABELS, name) ? LABELS[name] : words[0].toUpperCase() + words.slice(1);
}

const VALUE_LABELS: Record<string, Record<string, string>> = {
  form: { standard: "Strings", conversational: "Messages" },
  format: {
    jsonl: "JSONL",
    parquet: "Parquet",
    trl: "One pair a line",
    grouped: "Grouped by prompt",
    saved: "Arrow folder, for load_from_disk",
    bin: "Flat ids with no labels, for pretraining",
  },
  overflow: {
    right: "Cut the end",
    left: "Cut the start",
    drop: "Drop the row",
    split: "Split into several sequences",
  },
  pairing: { all: "All pairs", "best-worst": "Best against worst", adjacent: "Each against the next best" },
  pattern: { gpt2: "GPT-2", llama3: "Llama 3" },
  ties: { drop: "Drop", keep: "Keep, and the second answer wins" },
  to: { messages: "Messages", same: "The same rows" },
  trainer: TRAINER_LABELS,
  trainOn: { assistant: "Every answer", last: "The last answer", all: "All tokens" },
};

export const valueLabel = (name: string, value: string): string => VALUE_LABELS[name]?.[value] ?? value;
