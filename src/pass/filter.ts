// Leaves out the rows that a filter does not take, before a pass sees them.
import { setOption } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import type { Row } from "../core/datasets/dataset";
import { countTrained } from "../core/encode/cut";
import type { Encoded, Encoder } from "../core/encode/encoder";
import type { EncoderSpec } from "../core/encode/spec";
import { describeColumns } from "../core/records/describe-columns";
import type { Filter, RowFigure } from "../core/records/filter";
import { MEDIA_COLUMNS } from "../core/records/media";
import { type DataRecord, examplesOf } from "../core/records/record";
import { columnsOf, type Shape } from "../core/records/shape";
import type { ChunkRows } from "./chunk-rows";
import { encodeRow, type RecordRow, readRow } from "./row";
import { readingOf, type Source, type SourceFilter, sampleOf, shapesOf } from "./source";

export async function loadFilter(text: string): Promise<Filter> {
  return (await import("../core/records/filter")).compileFilter(text);
}

const needsTokens = ({ figures }: Filter): boolean => figures.some((name) => name !== "turns");

export interface FilterNeeds<Reading> {
  /** Called only for a filter that counts tokens. */
  model(): EncoderSpec | Promise<EncoderSpec>;
  /** For a source that is not read by its shape. Called only for a filter that needs the shape. */
  shaped?(source: Source<Reading>): Promise<Source>;
}

/** The sources with `where` on them, once it is known to fit their first rows. Spread the result into a pass's inputs. */
export async function filtered<Given extends Source<Shape | undefined>>(
  given: Given[],
  where: string | undefined,
  needs: FilterNeeds<Given["reading"]>,
): Promise<{ sources: Given[]; filterModel?: EncoderSpec }> {
  if (where === undefined) return { sources: given };
  const filter = await loadFilter(where);
  const filterModel = needsTokens(filter) ? await needs.model() : undefined;
  const sources: Given[] = [];
  for (const source of given) {
    const { dataset } = source;
    const file = dataset.files[0].name;
    const sample = await sampleOf(dataset, filter.columns);
    // In a table's sample, only the filter's columns have values. An error shows the types of all.
    try {
      filter.requireFit(sample, file);
    } catch (error) {
      filter.requireFit(await sampleOf(dataset), file);
      throw error;
    }
    const shaped = filter.figures.length > 0 ? ((await needs.shaped?.(source)) ?? (source as Source)) : undefined;
    const shapes = shaped && { reading: shaped.reading, readingByFile: shaped.readingByFile };
    const used = [
      ...(filter.columns ?? []),
      ...(shapes ? shapesOf(shapes).flatMap(columnsOf) : []),
      ...(filterModel?.processor ? MEDIA_COLUMNS : []),
    ];
    sources.push({
      ...source,
      filter: { where, shapes, columnsNote: describeColumns(sample) },
      columns: source.columns && filter.columns && [...source.columns, ...used],
    });
  }
  return { sources, filterModel };
}

/** Gives the function that applies a source's filter to the rows of a chunk of `file`. */
export async function startFilter(
  given: SourceFilter,
  encoder: Encoder | undefined,
): Promise<(rows: ChunkRows<unknown>, file: string) => void> {
  const filter = await loadFilter(given.where);
  return (rows, file) => {
    const shape = given.shapes && readingOf(given.shapes, file);
    rows.keepOnly((row) => {
      let read: RecordRow | undefined;
      let sides: Encoded[] | undefined;
      return isTaken(filter, given, row, rows, (name) => {
        const outcome = read ?? (shape && readRow(row, shape));
        if (!outcome || outcome.problem) return undefined;
        read = outcome;
        if (name !== "turns" && encoder && !sides) {
          const encoded = encodeRow(read, encoder);
          sides = encoded.problem ? [] : encoded.sides;
        }
        return figureOf(name, read.record, sides);
      });
    });
  };
}

/** A row that is no JSON is taken, so that the pass reports it. */
export function isTaken(
  filter: Filter,
  { columnsNote }: SourceFilter,
  row: Row,
  log: { note(problem: Problem): void },
  figure: (name: RowFigure) => number | undefined,
): boolean {
  const verdict = row.problem ? true : filter.test(row.value, figure);
  if (typeof verdict === "boolean") return verdict;
  const { at } = row;
  if ("unknown" in verdict) {
    const message = `The row lacks a value that the filter needs (${verdict.unknown}), so it is left out.`;
    log.note({ code: "filter-undecided", severity: "warning", message, at });
  } else {
    const message = `The filter cannot be applied to this row: ${verdict.fault}.`;
    log.note({ code: "bad-filter", severity: "error", message, fix: columnsNote, action: setOption("where"), at });
  }
  return false;
}

/** Of a pair, `tokens` and `turns` are those of the longer side, and `trained_tokens` counts both. */
export function figureOf(name: RowFigure, record: DataRecord, sides: Encoded[] = []): number | undefined {
  if (name === "turns") {
    const turns = examplesOf(record).map((example) =>
      example.kind === "conversation" ? example.messages.length : example.kind === "completion" ? 2 : 0,
    );
    return Math.max(...turns);
  }
  if (sides.length === 0) return undefined;
  if (name === "tokens") return Math.max(...sides.map(({ ids }) => ids.length));
  return sides.every(({ mask }) => mask) ? sides.reduce((sum, side) => sum + (countTrained(side) ?? 0), 0) : undefined;
}
