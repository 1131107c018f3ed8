import { parseCell } from "../../json/cell";
import type { Json } from "../../json/value";
import { valueAt } from "./column";
import { contentsOf } from "./content";
import { type DataRecord, examplesOf } from "./record";
import type { Shape } from "./shape";

/**
 * The columns of the shape that a row fills and its record leaves out: a system prompt beside a system turn, and a system
 * prompt or tools beside plain strings, which get no template.
 */
export function columnsLeftOut(row: Json, { columns }: Shape, record: DataRecord): string[] | undefined {
  const system = columns.system && valueAt(row, columns.system);
  const tools = columns.tools && valueAt(row, columns.tools);
  if (!system && !tools) return undefined;
  const [example] = examplesOf(record);
  const paths: string[] = [];
  const isChat = example.kind === "conversation";
  // Blocks of a system prompt in a CSV cell were read, though their JSON is in no turn.
  if (columns.system && typeof system === "string" && !parseCell(system)) {
    const text = system.trim();
    if (!contentsOf(example).some((content) => content.includes(text))) paths.push(columns.system.path);
  }
  const list = isChat ? undefined : typeof tools === "string" ? parseCell(tools) : tools;
  if (columns.tools && Array.isArray(list) && list.length > 0) paths.push(columns.tools.path);
  return paths.length > 0 ? paths : undefined;
}
