import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FileWriter } from "../../io/file-writer";
import { makeFolder } from "../../io/folders";
import { stringifyJson } from "../../json/stringify";
import type { EncodedBatch, Metadata, TableCodec } from "./codec";

export type { EncodedBatch };

import { type Column, type Field, numRowsOf } from "./schema";

/** `saved` is the folder that `datasets` writes with `save_to_disk`. */
export type TableFormat = "jsonl" | "parquet" | "arrow" | "saved";

const jsonlCodec: TableCodec = {
  start: () => new Uint8Array(),
  encode(schema, columns) {
    const numRows = numRowsOf(columns[0]);
    const keys = schema.map(({ name }) => `${JSON.stringify(name)}:`);
    let text = "";
    for (let row = 0; row < numRows; row++) {
      const entries = columns.flatMap((column, index) => {
        if (Array.isArray(column))
          return column[row] === undefined ? [] : keys[index] + stringifyJson(column[row] ?? null);
        return `${keys[index]}[${column.values.subarray(column.offsets[row], column.offsets[row + 1]).join()}]`;
      });
      text += `{${entries.join()}}\n`;
    }
    return { numRows, bytes: new TextEncoder().encode(text) };
  },
  end: () => new Uint8Array(),
};

async function codecOf(format: TableFormat): Promise<TableCodec> {
  if (format === "jsonl") return jsonlCodec;
  return format === "parquet"
    ? (await import("./parquet/write")).parquetCodec
    : (await import("./arrow/write")).arrowCodec;
}

/** `columns` follow the schema's order. A batch becomes one row group or record batch, so give a few MB at a time. */
export async function encodeBatch(format: TableFormat, schema: Field[], columns: Column[]): Promise<EncodedBatch> {
  if (numRowsOf(columns[0]) === 0) return { numRows: 0, bytes: new Uint8Array() };
  return (await codecOf(format)).encode(schema, columns);
}

export const SAVED_DATA_FILE = "data-00000-of-00001.arrow";

/** Writes a table batch by batch. Equal batches give equal bytes. */
export class TableWriter {
  numRows = 0;
  private offsetInBytes = 0;
  private readonly batches: Parameters<TableCodec["end"]>[1] = [];
  private readonly hash = createHash("sha256");

  private constructor(
    private readonly path: string,
    private readonly format: TableFormat,
    private readonly schema: Field[],
    private readonly file: FileWriter,
  ) {}

  static async open(path: string, format: TableFormat, schema: Field[]): Promise<TableWriter> {
    if (format === "saved") await makeFolder(path);
    const file = await FileWriter.open(format === "saved" ? join(path, SAVED_DATA_FILE) : path);
    const writer = new TableWriter(path, format, schema, file);
    await writer.put((await codecOf(format)).start(schema));
    return writer;
  }

  async write(columns: Column[]): Promise<void> {
    await this.append(await encodeBatch(this.format, this.schema, columns));
  }

  async append({ numRows, bytes, rowGroup }: EncodedBatch): Promise<void> {
    if (rowGroup) this.batches.push({ offsetInBytes: this.offsetInBytes, rowGroup });
    this.numRows += numRows;
    await this.put(bytes);
  }

  /** Gives the SHA-256 of the data file, in hexadecimal. */
  async close(metadata: Metadata = new Map()): Promise<string> {
    await this.put((await codecOf(this.format)).end(this.schema, this.batches, metadata));
    await this.file.close();
    const digest = this.hash.digest("hex");
    if (this.format !== "saved") return digest;
    const state = {
      _data_files: [{ filename: SAVED_DATA_FILE }],
      // `map` caches its results by the fingerprint, so it must follow the content.
      _fingerprint: digest.slice(0, 16),
      _format_columns: null,
      _format_kwargs: {},
      _format_type: null,
      _output_all_columns: false,
      _split: null,
    };
    await writeFile(join(this.path, "state.json"), `${JSON.stringify(state, null, 2)}\n`);
    // Versions of `datasets` spell list features differently, and all of them infer features that are not given.
    await writeFile(join(this.path, "dataset_info.json"), "{}\n");
    return digest;
  }

  /** Lets go of the file after a failure. It does nothing after `close`. */
  async abandon(): Promise<void> {
    await this.file.close();
  }

  private async put(bytes: Uint8Array): Promise<void> {
    this.offsetInBytes += bytes.length;
    this.hash.update(bytes);
    await this.file.append(bytes);
  }
}
