// The last Quick Pick before a bundle is written: every setting with its value, each of which can be changed.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { BundleFormat, BundleReport, bundleJob } from "../../contracts/bundle";
import { METADATA_LABELS } from "../../contracts/bundle-view";
import type { JobInput } from "../../contracts/job";
import { pickDataset } from "../datasets/pick-dataset";
import { labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { type ReviewItem, reviewUntilAccepted, separator } from "../review-loop";
import type { Services } from "../services";
import { MODELS, pickFile } from "./pick-files";
import { askText, type Choices, escaped, pickStartToken, pickStopTokens } from "./pick-tokens";

export type Draft = Omit<JobInput<typeof bundleJob>, "out"> & { format: BundleFormat };

export interface Review {
  title: string;
  choices: Choices;
  /** The bundle that is rebuilt. */
  old?: BundleReport;
}

type Item = ReviewItem<Draft>;

const AFFIXES = {
  promptPrefixUser: "prompt_prefix_user",
  promptSuffixUser: "prompt_suffix_user",
  promptPrefixModel: "prompt_prefix_model",
  promptSuffixModel: "prompt_suffix_model",
  promptPrefixSystem: "prompt_prefix_system",
  promptSuffixSystem: "prompt_suffix_system",
} as const;

const OTHER_MODELS = {
  tfliteEmbedder: "Embedder",
  tflitePerLayerEmbedder: "Per-layer embedder",
  tfliteVisionEncoder: "Vision encoder",
  tfliteVisionAdapter: "Vision adapter",
} as const;

const setting = (label: string, value: string | undefined, change: Item["change"]): Item => ({
  label,
  description: withoutIcons(value || "none"),
  change,
});

function tokenItems(draft: Draft, { title, choices, old }: Review): Item[] {
  const start = draft.startToken ?? old?.start_token ?? "";
  const stops = draft.stopTokens ?? old?.stop_tokens ?? [];
  return [
    setting("Start token", escaped(start), async () => ({
      startToken: await pickStartToken(title, choices, draft.format === "task", start),
    })),
    setting("Stop tokens", stops.map(escaped).join("  "), async () => ({
      stopTokens: await pickStopTokens(title, choices, stops),
    })),
  ];
}

function affixItems(draft: Draft, { title, choices, old }: Review): Item[] {
  return (Object.keys(AFFIXES) as (keyof typeof AFFIXES)[]).map((option) => {
    const label = METADATA_LABELS[AFFIXES[option]];
    const value = draft[option] ?? old?.metadata[AFFIXES[option]] ?? choices.affixes[draft.format][option] ?? "";
    // The job proposes no affix once one is given, so the others are then given too.
    return setting(label, escaped(value), async () => ({
      ...choices.affixes[draft.format],
      ...draft,
      [option]: await askText(title, label, value),
    }));
  });
}

async function askMaxTokens(title: string, current: number | undefined): Promise<Partial<Draft>> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: "The most tokens that a session may hold.",
    value: String(current ?? ""),
    ignoreFocusOut: true,
    validateInput: (text) => (/^[1-9]\d{0,8}$/.test(text.trim()) ? null : "Type a whole number."),
  });
  return { maxNumTokens: Number(orCancel(typed)) };
}

function formatItems(services: Services, draft: Draft, { title, choices, old }: Review): Item[] {
  if (draft.format === "litertlm") {
    const limit = draft.maxNumTokens ?? old?.metadata.max_num_tokens;
    const hasTemplate = old?.metadata.jinja_template && draft.embedTemplate !== "";
    return [
      setting(METADATA_LABELS.max_num_tokens, String(limit ?? "the model's context length"), () =>
        askMaxTokens(title, limit),
      ),
      ...(hasTemplate
        ? [setting("Remove the embedded template", "the affixes then serve", async () => ({ embedTemplate: "" }))]
        : []),
    ];
  }
  const mapped = draft.bytesToUnicode ?? old?.metadata.bytes_to_unicode;
  const prompt = draft.systemPrompt ?? old?.metadata.system_prompt ?? choices.affixes.task.systemPrompt ?? "";
  const chooseData = async (): Promise<Partial<Draft>> => {
    const { data, config, split, map } = await services.datasets.options(
      await pickDataset(await services.datasets.all(), title),
    );
    return { data, config, split, map };
  };
  const sample = draft.data ? labelOf({ data: draft.data }) : "built-in probes";
  return [
    setting(METADATA_LABELS.system_prompt, escaped(prompt), async () => ({
      systemPrompt: await askText(title, "The system prompt", prompt),
    })),
    setting(METADATA_LABELS.bytes_to_unicode, mapped ? "on" : "off", async () => ({ bytesToUnicode: !mapped })),
    ...(choices.needs_conversion ? [setting("Measure the conversion on", sample, chooseData)] : []),
  ];
}

function modelItems(draft: Draft, { title, old }: Review): Item[] {
  return Object.entries(OTHER_MODELS).map(([option, label]) => {
    const path = draft[option as keyof typeof OTHER_MODELS];
    const request = {
      title,
      placeHolder: `Choose the ${label.toLowerCase()}`,
      pattern: MODELS,
      near: draft.tfliteModel ?? draft.from,
    };
    return setting(label, path ? basename(path) : old && "unchanged", async () => ({
      [option]: await pickFile(request),
    }));
  });
}

export function reviewDraft(services: Services, first: Draft, review: Review): Promise<Draft> {
  const itemsOf = (draft: Draft): Item[] => [
    { label: `$(check) Write the .${draft.format}`, alwaysShow: true },
    separator("tokens"),
    ...tokenItems(draft, review),
    separator("prompt"),
    ...affixItems(draft, review),
    separator(`.${draft.format}`),
    ...formatItems(services, draft, review),
    separator("other models"),
    ...modelItems(draft, review),
  ];
  const placeHolder = "Write the bundle, or change a setting first";
  return reviewUntilAccepted(first, itemsOf, { title: review.title, placeHolder });
}
