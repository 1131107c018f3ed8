// Images, sounds, films and documents, in content parts and in columns.
import { parseCell } from "../../json/cell";
import { Bytes, isObject, type Json, type JsonObject } from "../../json/value";
import type { Media, Message } from "./record";

const KIND_OF_PART: ReadonlyMap<Json | undefined, Media["kind"]> = new Map([
  ...(["image", "audio", "video"] as const).flatMap((kind) =>
    [kind, `${kind}_url`, `input_${kind}`].map((type) => [type, kind] as const),
  ),
  ...["file", "input_file", "document"].map((type) => [type, "file"] as const),
]);

const KIND_OF_COLUMN: ReadonlyMap<string, Media["kind"]> = new Map(
  (["image", "audio", "video"] as const).flatMap((kind) =>
    ["", "s", "_url", "_urls", "_path", "_paths"].flatMap((ending) => {
      const key = kind + ending;
      return [key, key[0].toUpperCase() + key.slice(1), key.toUpperCase()].map((name) => [name, kind] as const);
    }),
  ),
);

/** Media are large, so `columnsOf` leaves these out. A job that needs `media` from a table asks for them. */
export const MEDIA_COLUMNS: string[] = [...KIND_OF_COLUMN.keys(), "rejected_images"].filter(
  (key) => !/[A-Z]/.test(key),
);

/** The fields by which `--map` names a column of media. */
export const MEDIA_OF_FIELD = { images: "image", audios: "audio", videos: "video" } as const;

export function mediaKindOfPart(part: Json): Media["kind"] | undefined {
  return isObject(part) ? KIND_OF_PART.get(part.type) : undefined;
}

export function mediaKindOfColumn(key: string): Media["kind"] | undefined {
  return KIND_OF_COLUMN.get(key);
}

export function mediaKindOfMimeType(type: Json | undefined): Media["kind"] {
  return (typeof type === "string" && KIND_OF_PART.get(type.split("/")[0])) || "file";
}

/** Bytes come before a path, which `datasets` keeps beside them only as a name. */
const SOURCE_KEYS = [
  ...["bytes", "url", "path", "src", "base64", "data", "file_data", "file_url", "file_id", "uri"],
  ...["value", "source", "s3Location", ...KIND_OF_PART.keys()],
] as string[];

/** Where a part or a cell has its media, however deep its format puts that. */
export function sourceIn(value: Json | undefined, mimeType?: string): Media["source"] {
  if (value instanceof Bytes) return value;
  if (typeof value === "string") return value === "" ? undefined : value;
  if (!isObject(value)) return undefined;
  const given = value.media_type ?? value.mime_type ?? value.mimeType;
  const type = typeof given === "string" ? given : mimeType;
  for (const key of SOURCE_KEYS) {
    const source = sourceIn(value[key], type);
    if (source === undefined) continue;
    const isBase64 = typeof value[key] === "string" && /^(bytes|base64|data)$/.test(key) && !/^data:/.test(`${source}`);
    return isBase64 ? `data:${type ?? "application/octet-stream"};base64,${source}` : source;
  }
  return undefined;
}

/** The form that transformers' templates and processors read. */
export function mediaPart(kind: Media["kind"], source: Media["source"]): JsonObject {
  if (source === undefined) return { type: kind };
  if (source instanceof Bytes) return { type: kind, base64: source };
  return { type: kind, [/^[a-z][a-z0-9+.-]+:/i.test(source) ? "url" : "path"]: source };
}

export function mediaInParts(messages: Message[]): Media[] {
  const media: Media[] = [];
  for (const [turn, { content }] of messages.entries()) {
    if (!Array.isArray(content)) continue;
    for (const [index, part] of content.entries()) {
      const kind = mediaKindOfPart(part);
      if (kind) media.push(mediaAt(kind, part, { turn, key: `content[${index}]` }));
    }
  }
  return media;
}

function mediaAt(kind: Media["kind"], value: Json, place: Media["place"]): Media {
  const source = sourceIn(value);
  return source === undefined ? { kind, place } : { kind, source, place };
}

/** A cell holds one or a list. A value that names no source, such as a count or a flag, is no media. */
export function mediaInCell(kind: Media["kind"], cell: Json | undefined, path: string): Media[] {
  const value = typeof cell === "string" && /^\s*\[/.test(cell) ? (parseCell(cell) ?? cell) : (cell ?? null);
  const media = Array.isArray(value)
    ? value.flatMap((item, index) => mediaInCell(kind, item, `${path}[${index}]`))
    : [mediaAt(kind, value, { path })];
  return media.filter(({ source }) => source !== undefined);
}
