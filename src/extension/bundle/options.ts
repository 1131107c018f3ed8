// The list of a bundle's options. What the job would propose, or keep from the old bundle, is shown as their values.
import { basename } from "node:path";
import { type BundleFormat, type BundleReport, bundleJob } from "../../contracts/bundle";
import { METADATA_LABELS } from "../../contracts/bundle-view";
import type { JobInput } from "../../contracts/job";
import { pickDataset } from "../datasets/pick-dataset";
import { escaped } from "../options/fields";
import type { Form } from "../options/list";
import type { Services } from "../services";
import { MODELS, pickFile } from "./pick-files";
import { askText, type Choices, pickStartToken, pickStopTokens } from "./pick-tokens";

export type BundleInput = JobInput<typeof bundleJob> & { format: BundleFormat };
type BundleForm = Form<typeof bundleJob, BundleInput>;

export interface Known {
  title: string;
  choices: Choices;
  /** The bundle that is rebuilt. */
  old?: BundleReport;
}

const AFFIXES = {
  promptPrefixUser: "prompt_prefix_user",
  promptSuffixUser: "prompt_suffix_user",
  promptPrefixModel: "prompt_prefix_model",
  promptSuffixModel: "prompt_suffix_model",
  promptPrefixSystem: "prompt_prefix_system",
  promptSuffixSystem: "prompt_suffix_system",
} as const;
const AFFIX_NAMES = Object.keys(AFFIXES) as (keyof typeof AFFIXES)[];

const TASK_TEXTS = {
  systemPrompt: "system_prompt",
  userRoleToken: "user_role_token",
  systemRoleToken: "system_role_token",
  modelRoleToken: "model_role_token",
  endRoleToken: "end_role_token",
} as const;

const OTHER_MODELS = {
  tfliteEmbedder: "Embedder",
  tflitePerLayerEmbedder: "Per-layer embedder",
  tfliteVisionEncoder: "Vision encoder",
  tfliteVisionAdapter: "Vision adapter",
} as const;

const entriesOf = <Table extends object>(table: Table): [keyof Table & string, Table[keyof Table]][] =>
  Object.entries(table) as never;

export function bundleOptions(
  services: Services,
  { title, choices, old }: Known,
): Pick<BundleForm, "job" | "title" | "first" | "hidden" | "custom"> {
  const startOf = ({ startToken }: BundleInput): string => startToken ?? old?.start_token ?? "";
  const stopsOf = ({ stopTokens }: BundleInput): string[] => stopTokens ?? old?.stop_tokens ?? [];
  const isMapped = ({ bytesToUnicode }: BundleInput): boolean =>
    bytesToUnicode ?? old?.metadata.bytes_to_unicode ?? false;
  const custom: NonNullable<BundleForm["custom"]> = {
    startToken: {
      show: (values) => escaped(startOf(values)) || "None",
      ask: async (values) => ({
        startToken: await pickStartToken(title, choices, values.format === "task", startOf(values)),
      }),
    },
    stopTokens: {
      show: (values) => stopsOf(values).map(escaped).join("  ") || "None",
      ask: async (values) => ({ stopTokens: await pickStopTokens(title, choices, stopsOf(values)) }),
    },
    maxNumTokens: {
      show: ({ maxNumTokens }) => String(maxNumTokens ?? old?.metadata.max_num_tokens ?? "The model's context length"),
    },
    bytesToUnicode: {
      label: METADATA_LABELS.bytes_to_unicode,
      show: (values) => (isMapped(values) ? "On" : "Off"),
      ask: async (values) => ({ bytesToUnicode: !isMapped(values) }),
    },
    embedTemplate: {
      label: METADATA_LABELS.jinja_template,
      show: ({ embedTemplate }) =>
        embedTemplate === undefined && old?.metadata.jinja_template
          ? "Unchanged; choose to remove it"
          : embedTemplate
            ? undefined
            : "None",
      ask: async ({ embedTemplate }, ask) =>
        embedTemplate === undefined && old?.metadata.jinja_template ? { embedTemplate: "" } : ask("embedTemplate"),
    },
    tokenizer: { label: "Tokenizer of training", show: ({ tokenizer }) => (tokenizer ? undefined : "Not compared") },
    data: {
      label: "Compare the tokenizers on",
      show: ({ data }) => (data ? undefined : "Built-in probes"),
      async ask() {
        const { data, config, split, map } = await services.datasets.options(
          await pickDataset(await services.datasets.all(), title),
        );
        return { data, config, split, map };
      },
    },
  };
  for (const [option, key] of [...entriesOf(AFFIXES), ...entriesOf(TASK_TEXTS)]) {
    const textOf = (values: BundleInput): string =>
      values[option] ?? old?.metadata[key] ?? choices.affixes[values.format][option] ?? "";
    custom[option] = {
      label: METADATA_LABELS[key],
      show: (values) => escaped(textOf(values)) || "None",
      // The job proposes no affix once one is given, so the others are then given too.
      ask: async (values) => ({
        ...(option in AFFIXES && { ...choices.affixes[values.format], ...values }),
        [option]: await askText(title, METADATA_LABELS[key], textOf(values)),
      }),
    };
  }
  for (const [option, label] of entriesOf(OTHER_MODELS)) {
    const placeHolder = `Choose the ${label.toLowerCase()}`;
    custom[option] = {
      label,
      show: (values) => (values[option] ? basename(values[option]) : old ? "Unchanged" : "None"),
      ask: async ({ tfliteModel, from }) => ({
        [option]: await pickFile({ title, placeHolder, pattern: MODELS, near: tfliteModel ?? from }),
      }),
    };
  }
  return {
    job: bundleJob,
    title,
    custom,
    first: ({ format }) => [
      "startToken",
      "stopTokens",
      ...AFFIX_NAMES,
      ...(format === "task" ? (["systemPrompt", "bytesToUnicode"] as const) : (["maxNumTokens"] as const)),
    ],
    hidden: ({ format }) => [
      "format",
      "from",
      ...(format === "task"
        ? (["maxNumTokens", "embedTemplate"] as const)
        : ([...entriesOf(TASK_TEXTS).map(([option]) => option), "bytesToUnicode"] as const)),
    ],
  };
}
