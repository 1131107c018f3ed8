import { CompressionType, type Field } from "@uwdata/flechette";
import { asBuffer, loadAll, type PortableBytes } from "../../../io/bytes";
import { asDamage, type ColumnChoice, check, objectBuilder } from "../columnar";
import type { Chunk, RowBlock } from "../dataset";
import { decodeLz4Frame } from "../lz4";
import { type ArrayContext, type Cells, cellsOf, joined, MAX_ITEMS_IN_ROW, type StoredArray } from "./arrays";
import { FlatTable } from "./flatbuffer";
import { dictionaryFieldsIn, type PortableSchema, schemaOf } from "./schema";

export interface Batch {
  numRows: number;
  /** One for each wanted column, or the values of a dictionary. */
  arrays: StoredArray[];
  codec?: number;
  dictionary?: { id: number; isDelta: boolean };
}

export interface ArrowChunk extends Chunk, ColumnChoice {
  kind: "arrow";
  schema: PortableSchema;
  batches: Batch[];
}

function buffersIn({ buffers, children }: StoredArray): PortableBytes[] {
  return [...buffers, ...children.flatMap(buffersIn)];
}

export async function readArrow({ file, schema, batches, wanted, hasAllNames }: ArrowChunk): Promise<RowBlock> {
  const { fields } = schemaOf(new FlatTable(asBuffer(schema.bytes), schema.pointer));
  const chosen = wanted.map((index) => fields[index]);
  const dictionaryFields = dictionaryFieldsIn(chosen);
  const loaded = await loadAll(batches.flatMap(({ arrays }) => arrays.flatMap(buffersIn)));
  const needsZstd = batches.some(({ codec }) => codec === CompressionType.ZSTD);
  const unzstd = needsZstd ? await (await import("../../../io/zstd")).zstdBlockDecoder() : undefined;
  const budget = { numItemsLeft: 0 };
  const guarded = <Result>(decode: (index: number) => Result, index = 0): Result => {
    budget.numItemsLeft = MAX_ITEMS_IN_ROW;
    try {
      return decode(index);
    } catch (error) {
      throw asDamage(error, file, "Arrow");
    }
  };

  const unpack = (bytes: Buffer, codec: number | undefined): Buffer => {
    if (codec === undefined || bytes.length === 0) return bytes;
    const size = Number(bytes.readBigInt64LE(0));
    if (size === -1) return bytes.subarray(8);
    const decode = codec === CompressionType.LZ4_FRAME ? decodeLz4Frame : codec === CompressionType.ZSTD && unzstd;
    check(decode && size >= 0, "a buffer has an unknown compression or size");
    const output = size === 0 ? bytes.subarray(0, 0) : decode(bytes.subarray(8), size);
    check(output.length === size, "a buffer has the wrong size");
    return output;
  };

  /** For each record batch, the cells of these columns. */
  const decode = (columns: Field[], isStored: boolean): { length: number; cells: Cells[] }[] => {
    const dictionaryParts = new Map<number, Cells[]>();
    const dictionaries: ArrayContext["dictionaries"] = new Map();
    return batches.flatMap(({ numRows, arrays, codec, dictionary }) => {
      const context = { load: (bytes: PortableBytes) => unpack(loaded(bytes), codec), dictionaries, isStored, budget };
      if (!dictionary) {
        const cells = columns.map((field) => cellsOf(field, arrays[chosen.indexOf(field)], context));
        return { length: numRows, cells };
      }
      const before = dictionary.isDelta ? dictionaryParts.get(dictionary.id) : [];
      check(before, "a dictionary lacks its start");
      const parts = [...before, cellsOf(dictionaryFields.get(dictionary.id) as Field, arrays[0], context)];
      dictionaryParts.set(dictionary.id, parts);
      dictionaries.set(dictionary.id, joined(parts));
      return [];
    });
  };

  const shown = hasAllNames ? fields : chosen;
  const names = shown.map(({ name }) => name);
  const parts = guarded(() => decode(chosen, false)).map(({ length, cells }) => {
    const readers = shown.map((field) => cells[chosen.indexOf(field)]?.at ?? (() => null));
    return { length, at: objectBuilder(names, readers) };
  });
  const { length: numRows, at: rowAt } = joined(parts);
  return {
    numRows,
    numLines: 0,
    row: (index) => ({ at: { file, row: index + 1 }, value: guarded(rowAt, index) }),
    async storedColumns(columnNames) {
      const columns = columnNames.map((name) => chosen.findLast((field) => field.name === name) as Field);
      const stored = guarded(() => decode(columns, true));
      return columns.map((_, column) => {
        const cellAt = joined(stored.map(({ cells }) => cells[column])).at;
        return Array.from({ length: numRows }, (_, index) => guarded(cellAt, index));
      });
    },
  };
}
