import type { bundleChoicesJob } from "../contracts/bundle";
import { loadDeviceTokenizer } from "../core/bundle/device-tokenizer";
import { identify } from "../core/bundle/identify";
import { openBundle, tokenizerOf } from "../core/bundle/open";
import { Region } from "../core/bundle/region";
import { propose, type Training } from "../core/bundle/training";
import { foldersOf, loadTraining } from "./bundle/reference";
import { locateTokenizerPart } from "./bundle/tokenizer-part";
import type { JobHandler } from "./context";

export const run: JobHandler<typeof bundleChoicesJob> = ({ tokenizerModel, from }, context) =>
  Region.withFiles(async (open) => {
    let training: Training | undefined;
    let needsConversion = false;
    if (tokenizerModel !== undefined) {
      training = await loadTraining({ tokenizer: tokenizerModel }, context);
      needsConversion = identify(open((await locateTokenizerPart(tokenizerModel, "task", context)).file)) === "json";
    } else if (from !== undefined) {
      const entry = tokenizerOf(openBundle(open(from)).entries);
      training = entry && { tokenizer: (await loadDeviceTokenizer(entry, false, foldersOf(context))).plain };
      needsConversion = entry?.kind === "tokenizer-json";
    }
    const proposal = training && propose(training, "litertlm");
    return {
      special_tokens: training?.tokenizer.addedTokens.map(({ id, content }) => ({ id, token: content })) ?? [],
      start_token: proposal?.startToken ?? null,
      task_start_token: proposal?.startToken ?? proposal?.fallbackStartToken ?? null,
      stop_tokens: proposal?.stopTokens ?? [],
      affixes: Object.fromEntries(Object.entries(proposal?.affixes ?? {}).filter(([, text]) => text)),
      needs_conversion: needsConversion,
    };
  });
