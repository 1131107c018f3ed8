import type * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import { MAP_FIELDS, MAPPINGS } from "../../contracts/shapes";
import { orCancel } from "../failures";
import type { Jobs } from "../jobs";
import { withoutIcons } from "../notify";
import { showPick } from "../show-pick";
import { labelOf } from "./ref";

type Mapping = Record<string, string>;
type ColumnItem = vscode.QuickPickItem & { path?: string };

/** The dataset's columns and the places inside them, with values from the first rows. */
async function columnItems(jobs: Jobs, ref: DatasetRef): Promise<(ColumnItem & { path: string; isInner: boolean })[]> {
  const { columnsJob } = await import("../../contracts/columns");
  const columns = await jobs.run(columnsJob, ref, { title: `Reading ${labelOf(ref)}`, quiet: true });
  return columns.map(({ path, kind, examples, isInner }) => ({
    label: withoutIcons(path),
    description: kind,
    detail: withoutIcons(examples.join("  ·  ")),
    path,
    isInner,
  }));
}

export async function pickColumn(jobs: Jobs, ref: DatasetRef, placeHolder: string): Promise<string> {
  const options = { title: labelOf(ref), placeHolder, matchOnDetail: true };
  return orCancel(await showPick(await columnItems(jobs, ref), options)).path;
}

/** Asks what the rows hold, then for the column of each field. `undefined` leaves the shape to be detected. */
export async function pickMapping(jobs: Jobs, ref: DatasetRef, suggested?: Mapping): Promise<Mapping | undefined> {
  const columns = await columnItems(jobs, ref);
  const title = `Map the Columns of ${labelOf(ref)}`;
  const names = columns.flatMap(({ path, isInner }) => (isInner ? [] : path));
  const detect = { label: "Detect the shape", detail: "Forget the mapping", required: [], optional: [] };
  const pairs = Object.entries(suggested ?? {}).map(([field, column]) => `${column} as ${field}`);
  const suggestion = { ...detect, label: "$(lightbulb) As Suggested", detail: withoutIcons(pairs.join(", ")) };
  const kind = orCancel(
    await showPick([...(suggested ? [suggestion] : []), ...MAPPINGS, detect], {
      title,
      placeHolder: `What do the rows hold? Their columns are ${names.join(", ")}.`,
    }),
  );
  if (kind === suggestion) return suggested;
  const { required, optional } = kind;
  const fields = [...required, ...optional];
  const map: Record<string, string> = {};
  for (const [index, field] of fields.entries()) {
    const items: ColumnItem[] = columns.filter(({ path }) => !Object.values(map).includes(path));
    const isOptional = index >= required.length;
    if (isOptional && items.length === 0) break;
    const { path } = orCancel(
      await showPick(isOptional ? [{ label: "$(circle-slash) None", path: undefined }, ...items] : items, {
        title: `${title} (${index + 1}/${fields.length})`,
        placeHolder: `${MAP_FIELDS[field]}: which column holds it?`,
        matchOnDetail: true,
      }),
    );
    if (path !== undefined) map[field] = path;
  }
  return fields.length > 0 ? map : undefined;
}
