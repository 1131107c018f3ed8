import { basename } from "node:path";
import * as vscode from "vscode";
import { cleanJob } from "../../contracts/check";
import { CHECK_CODES, type CheckCode, DEFAULT_DROPS, ROW_CODES, UNREADABLE_CODES } from "../../contracts/check-codes";
import type { DatasetRef } from "../../contracts/project";
import { formatCount, formatNumber } from "../../contracts/wording";
import { besideData, chooseOutput } from "../choose-output";
import { labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { offerNext, withoutIcons } from "../notify";
import { openPosition } from "../open-position";
import type { Services } from "../services";
import type { LastCheck } from "./checker";
import { checkSettings } from "./settings";

export async function clean(
  services: Services,
  ref: DatasetRef,
  last: LastCheck | undefined,
  wanted?: CheckCode,
): Promise<void> {
  const { datasets, jobs, projects } = services;
  const drop = await pickCodes(ref, last, wanted);
  const output = await chooseOutput({
    title: `Clean ${labelOf(ref)}`,
    suggested: besideData(ref.data, ".clean.jsonl"),
  });
  const chosen = { ...checkSettings(), ...last?.evaluation, ...output, drop };
  const tokenizer = drop.some((code) => CHECK_CODES[code].needsTokens);
  const { options, result } = await datasets.use(
    ref,
    async (settings) => {
      const options = { ...settings, ...chosen };
      return { options, result: await jobs.run(cleanJob, options, { title: `Cleaning ${labelOf(ref)}` }) };
    },
    { tokenizer },
  );
  const open = (file: string) => (): Promise<void> => openPosition({ file, line: 1, row: 1 });
  offerNext(
    `Kept ${formatCount(result.num_kept, "row")} in ${basename(output.out)}, and dropped ${formatNumber(result.num_dropped)}.`,
    [
      { title: "Open", run: open(output.out) },
      ...(result.num_dropped > 0 ? [{ title: "Show Dropped Rows", run: open(result.dropped_out) }] : []),
      { title: "Save as Recipe", run: () => projects.saveRecipe(cleanJob, options, `Clean ${labelOf(ref)}`) },
    ],
  );
}

async function pickCodes(ref: DatasetRef, last: LastCheck | undefined, wanted?: CheckCode): Promise<CheckCode[]> {
  const { ignore } = checkSettings();
  const counts = last?.counts;
  const offered = ROW_CODES.filter(
    (code) => !UNREADABLE_CODES.includes(code) && (code !== "overlap" || last?.evaluation.against),
  );
  const itemOf = (code: CheckCode): vscode.QuickPickItem => ({
    label: code,
    description: `${counts?.[code] ? `${formatNumber(counts[code])} found · ` : ""}${CHECK_CODES[code].summary}`,
    picked: wanted ? code === wanted : (DEFAULT_DROPS.includes(code) || code === "overlap") && !ignore.includes(code),
  });
  const group = (label: string, codes: CheckCode[]): vscode.QuickPickItem[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...codes.map(itemOf),
  ];
  const items = counts
    ? [
        ...group(
          "found",
          offered.filter((code) => counts[code]),
        ),
        ...group(
          "not found",
          offered.filter((code) => !counts[code]),
        ),
      ]
    : offered.map(itemOf);
  const picked = await vscode.window.showQuickPick(items, {
    title: withoutIcons(`Clean ${labelOf(ref)}`),
    placeHolder: "Drop unreadable rows, and rows with these faults",
    canPickMany: true,
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
  return [...UNREADABLE_CODES, ...orCancel(picked).map(({ label }) => label as CheckCode)];
}
