import type { CollatorOptions, PairBatch, PromptPairs } from "../contracts/collator";
import { createTokenizer } from "../core/tokenizer/load";
import { createPairCollator } from "../features/collate/collator";
import { loadTokenizer } from "../model/load-tokenizer";
import { readEnvironment } from "../runner/environment";

/** A collator for a reward model's pairs, in the caller's own process. `tokenizer` is a path or a Hub id. */
export async function createCollator(
  tokenizer: string,
  options?: CollatorOptions,
): Promise<(prompts: PromptPairs[]) => PairBatch> {
  const ignore = (): void => {};
  const { signal } = new AbortController();
  const spec = await loadTokenizer(tokenizer, {
    environment: readEnvironment(),
    signal,
    progress: ignore,
    reads: ignore,
    warn: ignore,
  });
  return createPairCollator(await createTokenizer(spec), options);
}
