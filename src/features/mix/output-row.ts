// What a source's row becomes in the mix.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { OTHER_INPUTS } from "../../core/checks/repeats/fingerprints";
import { valueAt } from "../../core/records/column";
import { MEDIA_OF_FIELD, mediaKindOfColumn } from "../../core/records/media";
import { type DataRecord, examplesOf } from "../../core/records/record";
import { messageFields, type RewriteOptions } from "../../core/records/rewrite";
import type { Shape } from "../../core/records/shape";
import { stringifyJson } from "../../json/stringify";
import { Bytes, entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import type { RecordRow } from "../../pass/row";
import { kindOf } from "../../pass/source";

export const PROMPTS = "prompts with no answer";

export function kindInMix(record: DataRecord): string {
  return record.kind === "conversation" && record.isPromptOnly ? PROMPTS : kindOf(record);
}

export const isMediaColumn = (name: string): boolean =>
  mediaKindOfColumn(name) !== undefined || OTHER_INPUTS.test(name);

/** All of the row that can reach the model, in the form that trainers read. */
export function modelColumns({ value, record }: RecordRow, shape: Shape, options: RewriteOptions): JsonObject {
  const columns: JsonObject =
    record.kind === "text"
      ? { text: record.text }
      : record.kind === "tokenized"
        ? { input_ids: record.inputIds, ...(record.labels && { labels: record.labels }) }
        : Object.fromEntries(messageFields(record, options).fields);
  if (isObject(value)) for (const name in value) if (isMediaColumn(name)) columns[name] = value[name];
  for (const field in MEDIA_OF_FIELD) {
    const column = shape.columns[field as keyof typeof MEDIA_OF_FIELD];
    if (!column) continue;
    delete columns[column.path];
    columns[field] = valueAt(value, column);
  }
  return columns;
}

/** A relative path counts from its source's folder, and the mix lies elsewhere. One that leads to no file stays. */
export function withMediaFound(columns: JsonObject, record: DataRecord, mediaDir: string | undefined): JsonObject {
  const found = new Map<Json, string>();
  for (const example of examplesOf(record)) {
    if (example.kind === "tokenized" || example.mediaFolder === undefined) continue;
    for (const { source } of example.media ?? []) {
      const path = typeof source === "string" && resolve(mediaDir ?? example.mediaFolder, source);
      if (path && existsSync(path)) found.set(source, path);
    }
  }
  return found.size > 0 ? (replaced(columns, (value) => found.get(value)) as JsonObject) : columns;
}

/** Rows wait as JSON, which has no bytes, so those stand under this key until the format is known. */
const BYTES_KEY = "\0bytes";
const MARKED_BYTES = /\{"\\u0000bytes":("[\w+/=]*")\}/g;
export const BYTES_MARK = '{"\\u0000bytes":';

function replaced(value: Json, replace: (value: Json) => Json | undefined): Json {
  const own = replace(value);
  if (own !== undefined) return own;
  if (Array.isArray(value)) return value.map((item) => replaced(item, replace));
  return isObject(value) ? objectOf(entriesOf(value).map(([key, item]) => [key, replaced(item, replace)])) : value;
}

export function storedText(row: Json, mayHoldBytes: boolean): string {
  const mark = (value: Json): Json | undefined =>
    value instanceof Bytes ? { [BYTES_KEY]: value.toJSON() } : undefined;
  return stringifyJson(mayHoldBytes ? replaced(row, mark) : row);
}

export const withBase64 = (text: string): string => text.replace(MARKED_BYTES, "$1");

export function withBytes(row: Json): Json {
  return replaced(row, (value) => {
    const base64 = isObject(value) ? value[BYTES_KEY] : undefined;
    return typeof base64 === "string" ? new Bytes(Buffer.from(base64, "base64")) : undefined;
  });
}
