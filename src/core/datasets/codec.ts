import type { ParquetWriter } from "hyparquet-writer";
import type { Column, Field } from "./schema";

export type RowGroup = ParquetWriter["row_groups"][number];

/** What Parquet's footer says beside the schema. */
export type Metadata = Map<string, string>;

/** Rows as bytes of their format. It is plain data, so workers can encode batches and one thread append them. */
export interface EncodedBatch {
  numRows: number;
  bytes: Uint8Array;
  /** Parquet's account of the batch, with offsets from its start. */
  rowGroup?: RowGroup;
}

/** What a format puts around its batches. */
export interface TableCodec {
  start(schema: Field[]): Uint8Array;
  encode(schema: Field[], columns: Column[]): EncodedBatch;
  end(schema: Field[], batches: { offsetInBytes: number; rowGroup?: RowGroup }[], metadata: Metadata): Uint8Array;
}
