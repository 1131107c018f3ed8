import type { bundleChoicesJob } from "../../contracts/bundle";
import type { JobResult } from "../../contracts/job";
import { embeddedRender } from "../../serving/bundle/device-prompt";
import { loadDeviceTokenizer } from "../../serving/bundle/device-tokenizer";
import { identify } from "../../serving/bundle/identify";
import { hasAffixes } from "../../serving/bundle/metadata";
import { metadataOf, openBundle, tokenizerOf } from "../../serving/bundle/open";
import { Region } from "../../serving/bundle/region";
import { type Proposal, propose, type Training, trainingWith } from "../../serving/bundle/training";
import type { JobContext, JobHandler } from "../../worker/context";
import { loadTraining } from "./reference";
import { locateTokenizerPart } from "./tokenizer-part";

type Choices = JobResult<typeof bundleChoicesJob>;

function choicesOf(training: Training, knowsTraining: boolean, needsConversion: boolean): Choices {
  const [task, litertlm] = [propose(training, "task"), propose(training, "litertlm")];
  const affixesOf = ({ affixes }: Proposal): Record<string, string> =>
    Object.fromEntries(Object.entries(affixes).filter(([, text]) => text));
  return {
    special_tokens: training.tokenizer.addedTokens.map(({ id, content }) => ({ id, token: content })),
    knows_training: knowsTraining,
    start_token: litertlm.startToken ?? null,
    task_start_token: task.startToken ?? task.fallbackStartToken ?? null,
    stop_tokens: litertlm.stopTokens,
    affixes: { task: affixesOf(task), litertlm: affixesOf(litertlm) },
    needs_conversion: needsConversion,
  };
}

async function choicesInBundle(file: Region, context: JobContext): Promise<Choices> {
  const container = openBundle(file);
  const entry = tokenizerOf(container.entries);
  if (!entry) throw file.fault("entry-missing", "The bundle has no tokenizer.", "Extract it, and build a new bundle.");
  const settings = metadataOf(container)?.settings ?? {};
  const render = settings.jinjaTemplate && !hasAffixes(settings) ? embeddedRender(settings.jinjaTemplate) : undefined;
  const { plain } = await loadDeviceTokenizer(entry, false, context.environment);
  const choices = choicesOf(trainingWith(plain, render), false, entry.kind === "tokenizer-json");
  // A template gives affixes only to a .task, which cannot hold the template itself.
  return { ...choices, affixes: { ...choices.affixes, litertlm: {} } };
}

export const run: JobHandler<typeof bundleChoicesJob> = ({ source, isBundle }, context) =>
  Region.withFiles(async (open) => {
    if (isBundle) return choicesInBundle(open(source), context);
    const training = await loadTraining({ tokenizer: source }, context);
    const { file, describesTraining } = await locateTokenizerPart(source, "task", context);
    return choicesOf(training, describesTraining || training.render !== undefined, identify(open(file)) === "json");
  });
