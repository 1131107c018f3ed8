// How llama.cpp splits words for each name in `tokenizer.ggml.pre`.
import {
  deepSeekPatterns,
  eachDigit,
  falconPatterns,
  otherPatterns,
  splitPatterns,
  unnamedPatterns,
} from "../patterns";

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
const { qwen35, seedCoder, asciiO200k, asciiTekken, bloom } = otherPatterns;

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
  { names: names("qwen35"), patterns: [qwen35] },
  {
    names: names("gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 gigachat a.x-4.0 mellum"),
    patterns: [gpt2],
  },
  { names: names("smollm starcoder refact command-r codeshell exaone minerva-7b"), patterns: [eachDigit, gpt2] },
  { names: names("deepseek-v3 hunyuan-dense joyai-llm"), patterns: deepSeekPatterns },
  {
    names: names("gpt-4o llama4 kanana2 minimax-m2"),
    patterns: [asciiO200k],
    isApproximate: true,
  },
  {
    names: names("tekken"),
    patterns: [asciiTekken],
    ignoresMerges: true,
    addsBos: true,
    isApproximate: true,
  },
  { names: names("bailingmoe bailingmoe2 llada-moe"), patterns: [qwen] },
  { names: names("seed-coder"), patterns: [seedCoder] },
  { names: names("falcon"), patterns: falconPatterns },
  { names: names("bloom poro-chat gpt3-finnish"), patterns: [bloom] },
  { names: names("viking"), patterns: [bloom, eachDigit] },
  { names: names("default"), patterns: unnamedPatterns },
];

export const splitNamed = (name: string): Split | undefined => SPLITS.find(({ names }) => names.includes(name));
