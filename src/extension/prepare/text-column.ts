import * as vscode from "vscode";
import { columnsJob } from "../../contracts/columns";
import { InputError } from "../../contracts/errors";
import type { DatasetRef } from "../../contracts/project";
import { labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import type { Services } from "../services";

type TextOptions = DatasetRef & { map?: Record<string, string>; field?: string };

/** Calls `work`, and where the rows have no `text` column, asks which one holds the text and calls it again. */
export async function withTextColumn<Result>(
  { datasets, jobs }: Services,
  ref: DatasetRef,
  work: (options: TextOptions) => Promise<Result>,
): Promise<Result> {
  const { map } = await datasets.options(ref);
  try {
    return await work({ ...ref, map });
  } catch (error) {
    if (!(error instanceof InputError) || error.problem.code !== "missing-column") throw error;
    const columns = await jobs.run(columnsJob, ref, { title: `Reading ${labelOf(ref)}`, quiet: true });
    const items = columns.map(({ path, kind, examples }) => ({
      label: withoutIcons(path),
      description: kind,
      detail: withoutIcons(examples.join("  ·  ")),
      path,
    }));
    if (items.length === 0) throw error;
    const options = { title: labelOf(ref), placeHolder: "Which column holds the text?", ignoreFocusOut: true };
    return work({ ...ref, field: orCancel(await vscode.window.showQuickPick(items, options)).path });
  }
}
