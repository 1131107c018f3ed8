// How llama.cpp splits words for each name in `tokenizer.ggml.pre`.
import { deepSeekPatterns, qwen35Pattern, splitPatterns } from "../patterns";

export interface Split {
  /** Those that its converter writes come first. */
  names: string[];
  /** Each splits the pieces that the one before left. */
  patterns: string[];
  /** A word that is a token is taken whole. */
  ignoresMerges?: boolean;
  addsBos?: boolean;
  /** Its pattern tells capitals from small letters only in ASCII, unlike the one that it stands for. */
  isApproximate?: boolean;
}

const { gpt2, llama3, qwen } = splitPatterns;
const DIGIT = String.raw`\p{N}`;
const THREE_DIGITS = "[0-9][0-9][0-9]";
const BLOOM = String.raw` ?[^(\s|.,!?…。，、।۔،)]+`;

function byAsciiCase(ending: string, digits: string): string {
  const [lead, upper, lower] = [
    String.raw`[^\r\n\p{L}\p{N}]?`,
    String.raw`(?:(?![a-z])\p{L})`,
    String.raw`(?:(?![A-Z])\p{L})`,
  ];
  const rest = String.raw` ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  return `${lead}${upper}*${lower}+${ending}|${lead}${upper}+${lower}*${ending}|${digits}|${rest}`;
}

const names = (list: string): string[] => list.split(" ");

export const SPLITS: Split[] = [
  {
    names: names("llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 lfm2"),
    patterns: [llama3],
    ignoresMerges: true,
    addsBos: true,
  },
  { names: names("dbrx smaug-bpe glm4 chatglm-bpe"), patterns: [llama3] },
  { names: names("qwen2 deepseek-r1-qwen stablelm2 hunyuan solar-open megrez kormo grok-2"), patterns: [qwen] },
  { names: names("qwen35"), patterns: [qwen35Pattern] },
  {
    names: names("gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 gigachat a.x-4.0 mellum"),
    patterns: [gpt2],
  },
  { names: names("smollm starcoder refact command-r codeshell exaone minerva-7b"), patterns: [DIGIT, gpt2] },
  { names: names("deepseek-v3 hunyuan-dense joyai-llm"), patterns: deepSeekPatterns },
  {
    names: names("gpt-4o llama4 kanana2 minimax-m2"),
    patterns: [byAsciiCase("(?:'[sStTmMdD]|'[rRvV][eE]|'[lL][lL])?", `${DIGIT}{1,3}`)],
    isApproximate: true,
  },
  {
    names: names("tekken"),
    patterns: [byAsciiCase("", DIGIT)],
    ignoresMerges: true,
    addsBos: true,
    isApproximate: true,
  },
  {
    names: names("bailingmoe bailingmoe2 llada-moe"),
    patterns: [qwen.replace(String.raw`\s*[\r\n]+`, String.raw`\s*[\r\n]`)],
  },
  { names: names("seed-coder"), patterns: [qwen.replace(String.raw`\p{N}]+[\r\n]*`, String.raw`\p{N}\r\n]+`)] },
  { names: names("falcon"), patterns: ["[\\p{P}$+<=>^~|`]+", gpt2, THREE_DIGITS] },
  { names: names("bloom poro-chat gpt3-finnish"), patterns: [BLOOM] },
  { names: names("viking"), patterns: [BLOOM, DIGIT] },
  { names: names("default"), patterns: [String.raw`[\p{P}$+<=>^~|]+`, gpt2, `${DIGIT}+`, THREE_DIGITS] },
];

export const splitNamed = (name: string): Split | undefined => SPLITS.find(({ names }) => names.includes(name));
