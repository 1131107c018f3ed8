import type { BundleFormat } from "../../contracts/bundle";
import type { Problem } from "../../contracts/problem";
import type { Region } from "./region";

/** A key and its typed value in a .litertlm header. A number or a boolean stays as the bytes that store it. */
export interface Attribute {
  key: string;
  type: number;
  value: string | Buffer;
}

/** An entry of a .task, or a section of a .litertlm. */
export interface Entry {
  /** A section has the name that a .task gives the same part: `TF_LITE_PREFILL_DECODE`. */
  name: string;
  /** `tokenizer-json` is in the compressed form that a .litertlm holds. */
  kind: "model" | "sentencepiece" | "tokenizer-json" | "metadata" | "other";
  data: Region;
  /** Of a zip entry. */
  crc?: number;
  /** Of a .litertlm section. */
  section?: { dataType: number; attributes: Attribute[] };
}

export interface Container {
  format: BundleFormat;
  entries: Entry[];
  /** Of a .litertlm. */
  header?: { version: number[]; attributes: Attribute[] };
  problems: Problem[];
}

/** Where a container's bytes go. What is never written is zero. */
export interface ContainerLayout {
  size: number;
  /** One for each entry. */
  offsets: number[];
  /** All bytes but the entries' data. A zip needs each entry's checksum for them. */
  framing(crcs: number[]): { offset: number; bytes: Uint8Array }[];
}

export const MODEL = "TF_LITE_PREFILL_DECODE";
export const TOKENIZER = "TOKENIZER_MODEL";
export const METADATA = "METADATA";
export const EMBEDDER = "TF_LITE_EMBEDDER";

/** The options that name a model, with their entries, in the order of Google's bundler. */
export const MODEL_ENTRIES = {
  tfliteModel: MODEL,
  tfliteEmbedder: EMBEDDER,
  tflitePerLayerEmbedder: "TF_LITE_PER_LAYER_EMBEDDER",
  tfliteVisionEncoder: "TF_LITE_VISION_ENCODER",
  tfliteVisionAdapter: "TF_LITE_VISION_ADAPTER",
} as const;

/** Entries that share bytes would let a small file extract to any size. */
export function refuseOverlaps(file: Region, entries: Entry[]): void {
  const ranges = entries.map(({ data }) => data).filter(({ size }) => size > 0);
  ranges.sort((a, b) => a.offset - b.offset);
  if (ranges.some((range, i) => i > 0 && range.offset < ranges[i - 1].offset + ranges[i - 1].size)) {
    throw file.damaged("two of its entries overlap");
  }
}
