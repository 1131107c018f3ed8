// The options that the build's Quick Pick offers, each with how it is shown and how it is asked for.
import { basename } from "node:path";
import * as vscode from "vscode";
import { DEFAULT_PAIRS_PER_SUMMARIZED_TEXT, type SourceName } from "../../contracts/pair-reasons";
import { pairsOptions } from "../../contracts/pairs";
import { formatNumber, formatShare } from "../../contracts/wording";
import { orCancel } from "../failures";
import type { Services } from "../services";
import type { Choices } from "./choices";
import { askNegatives } from "./negatives";

export interface Setting {
  label: string;
  /** The sources that it means something for; all by default. */
  sources?: SourceName[];
  show(choices: Choices, source: SourceName): string;
  ask(choices: Choices, services: Services): Promise<Partial<Choices>>;
}

type Alternative<Name extends keyof Choices> = [value: Choices[Name], label: string, detail?: string];

/** The first alternative is the default. */
function oneOf<Name extends keyof Choices>(name: Name, label: string, alternatives: Alternative<Name>[]): Setting {
  return {
    label,
    show: (choices) => (alternatives.find(([value]) => value === choices[name]) ?? alternatives[0])[1],
    async ask() {
      const items = alternatives.map(([value, label, description]) => ({ value, label, description }));
      return { [name]: orCancel(await vscode.window.showQuickPick(items, { title: label })).value };
    },
  };
}

type NumberName = "minMargin" | "maxComparisons" | "confThreshold" | "validationShare" | "maxLength";

function numeric(name: NumberName, label: string, prompt: string, show: Setting["show"]): Setting {
  const numberOf = (text: string): number | undefined => (text.trim() === "" ? undefined : Number(text));
  return {
    label,
    show,
    async ask(choices) {
      const typed = await vscode.window.showInputBox({
        title: label,
        prompt,
        value: String(choices[name] ?? ""),
        validateInput: (text) =>
          Number.isNaN(numberOf(text))
            ? "Type a number."
            : pairsOptions.shape[name].safeParse(numberOf(text)).error?.issues[0].message,
      });
      return { [name]: numberOf(orCancel(typed)) };
    },
  };
}

const only = (sources: SourceName[], setting: Setting): Setting => ({ ...setting, sources });
const RANKED: SourceName[] = ["scored", "oasst-trees"];
const SUMMARIES: SourceName[] = ["summarize-from-feedback"];

const maxLength = numeric(
  "maxLength",
  "Maximum Length",
  "The trainer's limit in tokens, to count the pairs that it cuts. Leave it empty to count none.",
  ({ maxLength }) => (maxLength ? `${formatNumber(maxLength)} tokens` : "Not checked"),
);

export const SETTINGS: Setting[] = [
  oneOf("format", "Layout", [
    ["trl", "One pair a line", "prompt, chosen, rejected: what TRL reads"],
    ["grouped", "Grouped by prompt", "prompt, pairs"],
  ]),
  oneOf("form", "Form", [
    [undefined, "As the source has it"],
    ["standard", "Strings", "TRL's standard form"],
    ["conversational", "Messages", "TRL's conversational form"],
  ]),
  only(
    RANKED,
    oneOf("pairing", "Pairing", [
      ["all", "All pairs"],
      ["best-worst", "Best against worst"],
      ["adjacent", "Each against the next best"],
    ]),
  ),
  only(
    [...RANKED, "webgpt"],
    oneOf("ties", "Ties", [
      ["drop", "Drop"],
      ["keep", "Keep", "The second answer wins"],
    ]),
  ),
  only(
    [...RANKED, "webgpt"],
    numeric("minMargin", "Minimum Margin", "Pairs whose scores or ranks differ by less are dropped.", ({ minMargin }) =>
      String(minMargin || "None"),
    ),
  ),
  only(
    SUMMARIES,
    oneOf("split", "Split", [
      ["train", "train"],
      ["valid1", "valid1"],
      ["valid2", "valid2"],
    ]),
  ),
  only(
    SUMMARIES,
    numeric("confThreshold", "Minimum Confidence", "A comparison with no confidence is kept.", ({ confThreshold }) =>
      String(confThreshold ?? "None"),
    ),
  ),
  numeric(
    "maxComparisons",
    "Pairs for Each Prompt",
    "The most to keep, drawn at random; 0 keeps all.",
    (choices, source) => {
      const limit =
        choices.maxComparisons ?? (source === "summarize-from-feedback" ? DEFAULT_PAIRS_PER_SUMMARIZED_TEXT : 0);
      return limit ? `At most ${limit}` : "All";
    },
  ),
  numeric(
    "validationShare",
    "Validation Split",
    "The share of prompts, such as 0.05, that go to a second file. Leave it empty for none.",
    ({ validationShare }) => (validationShare ? `${formatShare(validationShare)} of prompts` : "None"),
  ),
  {
    ...maxLength,
    async ask(choices, services) {
      const answer = await maxLength.ask(choices, services);
      if (!answer.maxLength) return { ...answer, dropIdenticalAfterCut: undefined };
      return {
        ...answer,
        tokenizer: await services.datasets.pickTokenizer("Tokenizer of the Model", choices.tokenizer),
      };
    },
  },
  {
    label: "Negatives from Another Model",
    show: ({ server, generations }) => (server ? new URL(server).host : generations ? basename(generations) : "None"),
    ask: askNegatives,
  },
];
