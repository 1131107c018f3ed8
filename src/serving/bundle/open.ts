import { type Container, type Entry, TOKENIZER } from "./container";
import { identify, wrongKind } from "./identify";
import { readLitertlm } from "./litertlm";
import { type Metadata, readMetadata } from "./metadata";
import type { Region } from "./region";
import { readTask } from "./task";

/** The entries of a bundle in either format, whatever its name. */
export function openBundle(file: Region): Container {
  const kind = identify(file);
  if (kind === "zip") return readTask(file);
  if (kind === "litertlm") return readLitertlm(file);
  const isPart = kind === "tflite" || kind === "json" || kind === "sentencepiece";
  throw wrongKind(
    file,
    "not-a-bundle",
    "a bundle",
    isPart ? "Build a bundle from a model and its tokenizer." : undefined,
  );
}

export function metadataOf({ entries, format }: Container): Metadata | undefined {
  const entry = entries.find(({ kind }) => kind === "metadata");
  return entry && readMetadata(entry.data, format);
}

export function tokenizerOf(entries: Entry[]): Entry | undefined {
  return entries.find(({ name }) => name === TOKENIZER);
}
