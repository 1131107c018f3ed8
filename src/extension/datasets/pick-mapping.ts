import * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import { MAP_FIELDS, MAPPINGS } from "../../contracts/shapes";
import { orCancel } from "../failures";
import type { Jobs } from "../jobs";
import { withoutIcons } from "../notify";
import { labelOf } from "./ref";

/** Asks what the rows hold, then for the column of each field. `undefined` leaves the shape to be detected. */
export async function pickMapping(jobs: Jobs, ref: DatasetRef): Promise<Record<string, string> | undefined> {
  const { columnsJob } = await import("../../contracts/columns");
  const columns = await jobs.run(columnsJob, ref, { title: `Reading ${labelOf(ref)}`, quiet: true });
  const title = `Map the Columns of ${labelOf(ref)}`;
  const names = columns.map(({ path }) => path).filter((path) => !/[.[]/.test(path));
  const detect = { label: "Detect the shape", detail: "Forget the mapping", required: [], optional: [] };
  const { required, optional } = orCancel(
    await vscode.window.showQuickPick([...MAPPINGS, detect], {
      title,
      placeHolder: `What do the rows hold? Their columns are ${names.join(", ")}.`,
      ignoreFocusOut: true,
    }),
  );
  const fields = [...required, ...optional];
  const map: Record<string, string> = {};
  for (const [index, field] of fields.entries()) {
    const items: (vscode.QuickPickItem & { path?: string })[] = columns
      .filter(({ path }) => !Object.values(map).includes(path))
      .map(({ path, kind, examples }) => ({
        label: withoutIcons(path),
        description: kind,
        detail: withoutIcons(examples.join("  ·  ")),
        path,
      }));
    const isOptional = index >= required.length;
    if (isOptional && items.length === 0) break;
    const { path } = orCancel(
      await vscode.window.showQuickPick(
        isOptional ? [{ label: "$(circle-slash) None", path: undefined }, ...items] : items,
        {
          title: `${title} (${index + 1}/${fields.length})`,
          placeHolder: `${MAP_FIELDS[field]}: which column holds it?`,
          matchOnDetail: true,
          ignoreFocusOut: true,
        },
      ),
    );
    if (path !== undefined) map[field] = path;
  }
  return fields.length > 0 ? map : undefined;
}
