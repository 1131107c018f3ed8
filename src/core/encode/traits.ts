// What a template does with any conversation. `traitsOf` in src/model finds it out.
import type { Tokenizer } from "../tokenizer/tokenizer";

export interface TemplateTraits {
  doublesBos: boolean;
  /** Whether a prompt ends in enough of the template's own text that the user's words cannot touch the answer's. */
  hasAnswerHeader: boolean;
  /** Whether even a plain exchange has other ids at inference. */
  breaksPrefix: boolean;
  /** What follows an answer, and the token in it that ends the turn. */
  ending?: { text: string; id?: number; isTrained?: boolean; stopsGeneration?: boolean };
  turns?: {
    /** What comes before the first user turn when there is no system message. */
    preamble: string;
    /** What the template writes before and after each turn, under the names that bundles give it. */
    affixes: Partial<Record<`prompt${"Prefix" | "Suffix"}${"User" | "Model" | "System"}`, string>>;
  };
}

export function specialId(tokenizer: Tokenizer, name: "bos_token" | "eos_token" | "pad_token"): number | undefined {
  const token = tokenizer.config.specialTokens[name];
  return token === undefined ? undefined : tokenizer.tokenToId(token);
}

/** The first place where `whole` does not go on as `start` does, or -1. */
export function firstDifference(start: ArrayLike<number>, whole: ArrayLike<number>): number {
  for (let index = 0; index < start.length; index++) if (start[index] !== whole[index]) return index;
  return -1;
}
