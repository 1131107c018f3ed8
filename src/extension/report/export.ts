import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import type { ReportPage } from "../../contracts/report-view";
import { costOfCut } from "../../measures/cut";
import { besideData, chooseOutput } from "../choose-output";
import { orCancel } from "../failures";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { writeOutput } from "../write-output";
import { selfContainedPage } from "./page";

const FORMATS = [
  {
    label: "$(browser) HTML page",
    description: "One file that opens in any browser, slider included",
    extension: "html",
  },
  { label: "$(json) JSON", description: "Every figure and table, for scripts", extension: "json" },
];

export async function exportReport(services: Services, refs: DatasetRef[], page: Required<ReportPage>): Promise<void> {
  const title = "Export the Report";
  const { extension } = orCancel(await showPick(FORMATS, { title }));
  const suggested = besideData(refs[0].data, `.${page.entries.length > 1 ? "mix" : "stats"}.${extension}`);
  const { out } = await chooseOutput({ title, suggested });
  const built = (name: string): Promise<string> =>
    readFile(services.context.asAbsolutePath(`dist/webview/${name}`), "utf8");
  const text =
    extension === "json"
      ? asJson(page)
      : selfContainedPage(page, { script: await built("report.js"), styles: await built("report.css") });
  await writeOutput(services, out, text, await Promise.all(refs.map((ref) => services.datasets.options(ref))));
  const args = [vscode.Uri.file(out)];
  offerNext(`Exported ${basename(out)}.`, [
    extension === "json"
      ? { title: "Open", command: "vscode.open", args }
      : { title: "Reveal", command: "revealInExplorer", args },
  ]);
}

function asJson({ entries, limit: { maxLength, overflow } }: Required<ReportPage>): string {
  const reports = entries.map(({ report }) =>
    report.trainer
      ? report
      : {
          ...report,
          overflow,
          at_max_length: costOfCut(report.length_tables, maxLength, overflow),
        },
  );
  return `${JSON.stringify(reports.length > 1 ? reports : reports[0])}\n`;
}
