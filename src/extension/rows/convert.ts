import * as vscode from "vscode";
import { convertJob, describeJob } from "../../contracts/datasets";
import type { JobInput } from "../../contracts/job";
import { formatCount } from "../../contracts/wording";
import { besideData, chooseOutput } from "../choose-output";
import { type DatasetTarget, labelOf } from "../datasets/ref";
import { orCancel, problemText } from "../failures";
import { offerNext, withoutIcons } from "../notify";
import type { Services } from "../services";

const AS_MESSAGES = "Each row becomes a list of turns; its other fields stay as they are";
const AS_IT_IS = "Only the format changes";
const TARGETS = [
  { label: "Messages as JSONL", detail: AS_MESSAGES, to: "messages", format: "jsonl" },
  { label: "Messages as Parquet", detail: AS_MESSAGES, to: "messages", format: "parquet" },
  { label: "The same rows as JSONL", detail: AS_IT_IS, to: "same", format: "jsonl" },
  { label: "The same rows as Parquet", detail: AS_IT_IS, to: "same", format: "parquet" },
] as const;
const CHANGES = [
  {
    label: "Parse tool arguments",
    detail: "For templates that expect an object where the rows hold JSON text",
    option: "parseToolArguments",
  },
  {
    label: "Fold the system turn into the user's",
    detail: "For templates that have no system role",
    option: "foldSystem",
  },
  {
    label: "Make each turn's content a string",
    detail: "For templates that fail on a call with no content, or on a list of text parts",
    option: "plainContent",
  },
] as const;

export async function convertDataset({ datasets, jobs, projects }: Services, target: DatasetTarget): Promise<void> {
  const ref = await datasets.resolve(target);
  const title = `Convert ${withoutIcons(labelOf(ref))}`;
  const { shape } = await jobs.run(describeJob, await datasets.options(ref), {
    title: `Reading ${labelOf(ref)}`,
    quiet: true,
  });
  const targets = TARGETS.filter(({ to }) => to === "same" || (shape !== "text" && shape !== "tokenized"));
  const { to, format } = orCancel(await vscode.window.showQuickPick(targets, { title, placeHolder: "What to write" }));
  if (to === "messages" && shape === null) await datasets.chooseMapping(ref);
  const placeHolder = "Optional changes. Press Enter for none";
  const changes =
    to === "same"
      ? []
      : orCancel(await vscode.window.showQuickPick(CHANGES, { title, placeHolder, canPickMany: true }));
  const output = await chooseOutput({
    title,
    suggested: besideData(ref.data, `.${to === "same" ? "converted" : to}.${format}`),
  });

  const chosen = Object.fromEntries(changes.map(({ option }) => [option, true]));
  const options: JobInput<typeof convertJob> = { ...(await datasets.options(ref)), ...output, ...chosen, to, format };
  const { num_rows, num_skipped, problems } = await jobs.run(convertJob, options, {
    title: `Converting ${labelOf(ref)}`,
  });
  const written = { data: output.out };
  const skipped =
    num_skipped > 0 ? ` Skipped ${formatCount(num_skipped, "row")}, first ${problemText(problems[0])}` : "";
  offerNext(
    `Wrote ${formatCount(num_rows, "row")} to ${labelOf(written)}.${skipped}`,
    [
      { title: "Browse Rows", command: "tokenloom.browseRows", args: [written] },
      { title: "Save as Recipe", run: () => projects.saveRecipe(convertJob, options, "convert") },
    ],
    num_skipped > 0 ? "warning" : "info",
  );
}
