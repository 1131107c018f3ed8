// The files that `tokenize` and `mix` write.

import { createHash } from "node:crypto";
import { endianness } from "node:os";
import { FileWriter } from "../../io/file-writer";
import { Bytes, type Json } from "../../json/value";
import type { Column, Field } from "../datasets/schema";
import { encodeBatch, type TableFormat, TableWriter } from "../datasets/write";
import { IGNORED_LABEL } from "../records/record";
import type { Sequences } from "./sequences";

/** As `datasets` stores its `Image` feature. */
const IMAGES: Field = {
  name: "images",
  type: {
    list: {
      struct: [
        { name: "bytes", type: "bytes" },
        { name: "path", type: "string" },
      ],
    },
  },
};

/** `tags` adds a column that gives each sequence's tag by its name. */
type TableOfSequences = { format: TableFormat; packed: boolean; tags?: { column: string; names: string[] } };

export type SequenceFormat = TableOfSequences | { format: "bin"; dtype: "uint16" | "uint32" };

export interface SequenceFile {
  /** Copies what it needs, and gives the step that writes it. Packed row `i` starts at sequence `firstOfRow[i]`. */
  encode(sequences: Sequences, firstOfRow?: Uint32Array): Promise<() => Promise<void>>;
  /** Gives the SHA-256 of the data. */
  close(): Promise<string>;
  abandon(): Promise<void>;
}

export function openSequenceFile(path: string, written: SequenceFormat, hasImages = false): Promise<SequenceFile> {
  return written.format === "bin" ? openFlat(path, written.dtype) : openTable(path, written, hasImages);
}

async function openFlat(path: string, dtype: "uint16" | "uint32"): Promise<SequenceFile> {
  const file = await FileWriter.open(path);
  const hash = createHash("sha256");
  return {
    async encode({ ids }) {
      const bytes = Buffer.from((dtype === "uint16" ? new Uint16Array(ids) : ids.slice()).buffer);
      if (endianness() === "BE") bytes[dtype === "uint16" ? "swap16" : "swap32"]();
      hash.update(bytes);
      return () => file.append(bytes);
    },
    async close() {
      await file.close();
      return hash.digest("hex");
    },
    abandon: () => file.close(),
  };
}

async function openTable(
  path: string,
  { format, packed, tags }: TableOfSequences,
  hasImages: boolean,
): Promise<SequenceFile> {
  const schema: Field[] = [
    { name: "input_ids", type: { list: "int32" } },
    { name: "attention_mask", type: { list: "int8" } },
    { name: "labels", type: { list: "int32" } },
  ];
  if (packed) schema.push({ name: "seq_lengths", type: { list: "int32" } });
  if (hasImages) schema.push(IMAGES);
  if (tags) schema.push({ name: tags.column, type: packed ? { list: "string" } : "string" });
  const writer = await TableWriter.open(path, format, schema);
  return {
    async encode(sequences, firstOfRow) {
      const columns = columnsOf(sequences, firstOfRow);
      if (hasImages) columns.push(imagesOf(sequences, firstOfRow));
      const names = tags && sequences.tags?.map((tag) => tags.names[tag]);
      if (names && firstOfRow)
        columns.push(Array.from(firstOfRow.subarray(1), (end, row) => names.slice(firstOfRow[row], end)));
      else if (names) columns.push(names);
      const batch = await encodeBatch(format, schema, columns);
      return () => writer.append(batch);
    },
    close: () => writer.close(),
    abandon: () => writer.abandon(),
  };
}

function columnsOf({ ids, mask, labels: given, offsets }: Sequences, firstOfRow: Uint32Array | undefined): Column[] {
  const own = given ?? ids;
  const labels = new Int32Array(ids.length);
  for (let index = 0; index < ids.length; index++) labels[index] = mask[index] === 0 ? IGNORED_LABEL : own[index];
  const rowOffsets = firstOfRow?.map((sequence) => offsets[sequence]) ?? offsets;
  const columns = [ids, new Int8Array(ids.length).fill(1), labels].map((values) => ({ values, offsets: rowOffsets }));
  if (!firstOfRow) return columns;
  return [...columns, { values: offsets.subarray(1).map((end, index) => end - offsets[index]), offsets: firstOfRow }];
}

function imagesOf({ images, offsets }: Sequences, firstOfRow: Uint32Array | undefined): Json[] {
  const firsts = firstOfRow ?? offsets.map((_, index) => index);
  return Array.from(firsts.subarray(1), (end, row) =>
    Array.from({ length: end - firsts[row] }, (_, index) => images?.get(firsts[row] + index) ?? [])
      .flat()
      .map((image) =>
        "path" in image
          ? { bytes: null, path: image.path }
          : {
              bytes: new Bytes(Buffer.from(image.bytes.buffer, image.bytes.byteOffset, image.bytes.length)),
              path: null,
            },
      ),
  );
}
