import { join } from "node:path";
import type { CollatorOptions, PairBatch, PromptPairs } from "../contracts/collator";
import { createTokenizer, loadTokenizerSpec } from "../core/tokenizer/load";
import { createPairCollator } from "../features/collate/collator";
import { isHubId } from "../remote/hub-cache";
import { readEnvironment } from "../runner/environment";
import { distFolder } from "../runner/process";

/** A collator for a reward model's pairs, in the caller's own process. `tokenizer` is a path or a Hub id. */
export async function createCollator(
  tokenizer: string,
  options?: CollatorOptions,
): Promise<(prompts: PromptPairs[]) => PairBatch> {
  const { hub, cacheFolder } = readEnvironment();
  const control = { signal: new AbortController().signal, progress(): void {} };
  const path = isHubId(tokenizer)
    ? (await (await import("../remote/hub-tokenizer")).fetchTokenizer(tokenizer, hub, control)).folder
    : tokenizer;
  const spec = await loadTokenizerSpec(
    { name: tokenizer, path },
    { cacheFolder, assetsFolder: join(distFolder, "assets") },
  );
  return createPairCollator(await createTokenizer(spec), options);
}
