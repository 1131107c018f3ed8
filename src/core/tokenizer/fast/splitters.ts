// The ways to split words that assembly/split.ts knows.
import {
  deepSeekPatterns,
  eachDigit,
  falconPatterns,
  otherPatterns,
  splitPatterns,
  unnamedPatterns,
} from "../patterns";
import type { ClassVariant } from "./classes";
import type { Exports } from "./wasm";

/** In the order of `Pattern` in assembly/tables.ts. */
const KINDS = [
  "gpt2",
  "llama3",
  "o200k",
  "deepseek",
  "digits-gpt2",
  "falcon",
  "bloom",
  "sentencepiece",
  "bert",
] as const;
/** In the order of the bits of `Rule` there. */
const RULES = ["singleDigits", "noContractions", "noLongS", "noTrailingNewlines", "noSpaceBeforeNumbers"] as const;

interface Splitter {
  /** What it stands for. Each splits the pieces that the one before left. */
  patterns: string[];
  kind: (typeof KINDS)[number];
  rules?: (typeof RULES)[number][];
  classes?: ClassVariant;
}

const { gpt2, llama3, qwen, o200k } = splitPatterns;
const { qwen35, seedCoder, o200kSingleDigits, tekken, asciiO200k, asciiTekken, bloom } = otherPatterns;

const named = {
  gpt2: { patterns: [gpt2], kind: "gpt2" },
  llama3: { patterns: [llama3], kind: "llama3" },
  qwen: { patterns: [qwen], kind: "llama3", rules: ["singleDigits"] },
  qwen35: { patterns: [qwen35], kind: "llama3", rules: ["singleDigits"], classes: "marks-as-letters" },
  "seed-coder": { patterns: [seedCoder], kind: "llama3", rules: ["singleDigits", "noTrailingNewlines"] },
  o200k: { patterns: [o200k], kind: "o200k" },
  "o200k-single-digits": { patterns: [o200kSingleDigits], kind: "o200k", rules: ["singleDigits"] },
  tekken: { patterns: [tekken], kind: "o200k", rules: ["singleDigits", "noContractions"] },
  "ascii-o200k": { patterns: [asciiO200k], kind: "o200k", rules: ["noLongS"], classes: "ascii-case" },
  "ascii-tekken": {
    patterns: [asciiTekken],
    kind: "o200k",
    rules: ["singleDigits", "noContractions"],
    classes: "ascii-case",
  },
  deepseek: { patterns: deepSeekPatterns, kind: "deepseek" },
  "digits-gpt2": { patterns: [eachDigit, gpt2], kind: "digits-gpt2" },
  falcon: { patterns: falconPatterns, kind: "falcon", classes: "falcon" },
  unnamed: { patterns: unnamedPatterns, kind: "falcon", rules: ["noSpaceBeforeNumbers"], classes: "unnamed" },
  bloom: { patterns: [bloom], kind: "bloom", classes: "bloom" },
  viking: { patterns: [bloom, eachDigit], kind: "bloom", rules: ["singleDigits"], classes: "bloom" },
  bert: { patterns: [], kind: "bert" },
  sentencepiece: { patterns: [], kind: "sentencepiece" },
} satisfies Record<string, Splitter>;

export type SplitterName = keyof typeof named;
export const splitters: Record<SplitterName, Splitter> = named;

/** Whether a word always ends with the line feeds after a letter, whatever else than white space comes next. */
export function splitsAfterLines(name: SplitterName): boolean {
  return ["gpt2", "llama3", "o200k", "deepseek", "digits-gpt2"].includes(splitters[name].kind);
}

/** `classesAt` is where the splitter's table of classes lies. */
export function useSplitter(exports: Exports, name: SplitterName, classesAt: number): void {
  const { kind, rules = [] } = splitters[name];
  const bits = rules.reduce((all, rule) => all | (1 << RULES.indexOf(rule)), 0);
  exports.useSplitter(KINDS.indexOf(kind), bits, classesAt);
}
