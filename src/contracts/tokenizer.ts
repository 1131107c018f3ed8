import * as z from "zod";

/** How a result names the tokenizer that made it. */
export const tokenizerInfo = z.object({
  /** For people: a Hub id, a path, or the built-in tokenizer's name. */
  name: z.string(),
  built_in: z.boolean(),
  engine: z.enum(["fast", "general"]),
  vocab_size: z.int(),
});
export type TokenizerInfo = z.infer<typeof tokenizerInfo>;
