// The totals for each value of a column.
import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { StatsReport } from "../../contracts/stats";
import { formatNumber } from "../../contracts/wording";
import { nestedColumn, valueAt } from "../../core/records/column";
import { describeColumns } from "../../core/records/describe-columns";
import { stringifyJson } from "../../json/stringify";
import { field, isObject, type Json, numberOf } from "../../json/value";
import type { RowLengths } from "../../pass/row-lengths";
import { type Source, sampleOf } from "../../pass/source";

const MAX_GROUPS = 10_000;

type Group = NonNullable<StatsReport["groups"]>[number];
/** By their values as JSON. */
export type Groups = Map<string, Group>;

/** The key of a column or, where the row has no such key, a path such as `meta.lang`. */
export function columnReader(name: string): (row: Json) => Json | undefined {
  const nested = nestedColumn(name);
  return (row) => (isObject(row) && Object.hasOwn(row, name) ? field(row, name) : valueAt(row, nested));
}

export const columnsOfGroup = (name: string): string[] => [name, String(nestedColumn(name).steps[0])];

/** Gives the sentence that lists the columns. Only JSON may have a column in its later rows alone. */
export async function requireColumn(name: string, sources: Source[], file: string): Promise<string> {
  const samples = async (columns?: string[]): Promise<Json[]> =>
    (await Promise.all(sources.map(({ dataset }) => sampleOf(dataset, columns)))).flat();
  const [sample, read] = [await samples(columnsOfGroup(name)), columnReader(name)];
  const mayComeLater = sources.some(({ dataset }) => dataset.format.startsWith("json") || dataset.files.length > 1);
  if (mayComeLater || sample.some((row) => read(row) !== undefined)) return describeColumns(sample);
  throw noSuchColumn(name, describeColumns(await samples()), file);
}

export function noSuchColumn(name: string, fix: string, file: string): InputError {
  const message = `No row has a value in "${name}".`;
  return new InputError({ code: "unknown-column", message, fix, action: setOption("groupBy"), at: { file } });
}

export function addToGroups(groups: Groups, given: Json | undefined, { lengths }: RowLengths): void {
  const number = typeof given === "bigint" ? undefined : numberOf(given);
  const isPlain = given === undefined || given === null || typeof given === "string" || typeof given === "boolean";
  const value = isPlain ? (given ?? null) : Number.isFinite(number) ? (number as number) : stringifyJson(given);
  const total_tokens = (lengths.sequence ?? 0) + (lengths.shorter_sequence ?? 0);
  joinGroup(groups, { value, num_instances: 1, total_tokens, total_trained_tokens: lengths.trained ?? null });
}

function joinGroup(groups: Groups, added: Group): void {
  const key = JSON.stringify(added.value);
  const group = groups.get(key);
  if (!group) groups.set(key, { ...added });
  else {
    group.num_instances += added.num_instances;
    group.total_tokens += added.total_tokens;
    if (added.total_trained_tokens !== null)
      group.total_trained_tokens = (group.total_trained_tokens ?? 0) + added.total_trained_tokens;
  }
}

export function joinGroups(groups: Groups, added: Groups): void {
  for (const group of added.values()) joinGroup(groups, group);
  if (groups.size <= MAX_GROUPS) return;
  const message = `The column has more than ${formatNumber(MAX_GROUPS)} values, which is too many for groups.`;
  refuseOption(message, "Group by a column such as the source or the language.", setOption("groupBy"));
}

/** The largest first; of equals, the one that came first. */
export const sortedGroups = (groups: Groups): Group[] =>
  [...groups.values()].sort((a, b) => b.total_tokens - a.total_tokens);
