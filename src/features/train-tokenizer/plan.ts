import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { TrainingOptions } from "../../contracts/prepare";
import { type BpeSettings, baseVocabulary } from "./train";

/** In the order of their ids. */
const DEFAULT_NAMED_TOKENS = { bos: "<s>", pad: "<pad>", eos: "</s>", unk: "<unk>", mask: "<mask>" };
const ROLES = Object.keys(DEFAULT_NAMED_TOKENS);

/** All that decides a trained tokenizer, beside the text. */
export interface TrainingPlan extends BpeSettings {
  pattern: NonNullable<TrainingOptions["pattern"]>;
  /** `bos_token` and the others. */
  namedTokens: Record<string, string>;
  instruct: boolean;
}

/** `{ eos: "x" }` as `{ eos_token: "x" }`. */
export function tokensByKey(byRole: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(byRole).map(([role, token]) => {
      if (!ROLES.includes(role)) {
        const fix = `The roles are ${ROLES.join(", ")}.`;
        refuseOption(`A named token cannot have the role "${role}".`, fix, setOption("namedTokens"));
      }
      return [`${role}_token`, token];
    }),
  );
}

export function planTraining(options: TrainingOptions): TrainingPlan {
  const { vocabSize = 32_000, minFrequency = 2, pattern = "gpt2", instruct } = options;
  const namedTokens = tokensByKey({ ...DEFAULT_NAMED_TOKENS, ...options.namedTokens });
  const specialTokens = [...new Set([...Object.values(namedTokens), ...(options.specialTokens ?? [])])];
  const least = baseVocabulary(specialTokens).length;
  if (vocabSize < least) {
    throw new InputError({
      code: "vocab-too-small",
      message: `A vocabulary of ${vocabSize} cannot hold the 256 bytes and ${specialTokens.length} special tokens.`,
      fix: `Choose a vocabulary of at least ${least}.`,
      action: setOption("vocabSize"),
    });
  }
  return { vocabSize, minFrequency, pattern, specialTokens, namedTokens, instruct };
}
