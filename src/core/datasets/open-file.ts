import { extensionOf } from "../../contracts/file-names";
import type { Problem } from "../../contracts/problem";
import type { ByteSource } from "../../io/byte-source";
import { headOf } from "../../io/bytes";
import { seekable } from "../../io/range-reader";
import { type RewindableSource, rewindable } from "../../io/rewindable";
import { isZip } from "./archives";
import { damagedFile } from "./columnar";
import type { ConvertedFile, FileReader } from "./file-reader";
import { planCsv } from "./text/csv";
import { csvLayoutOf } from "./text/csv-layout";
import { planJson } from "./text/json";
import { jsonLayoutOf } from "./text/json-layout";
import { planLines } from "./text/lines";
import { frameAsRows } from "./text/pandas";
import type { SpansChunk } from "./text/spans";
import { openText, type TextFile } from "./text/text-file";

/** Nothing for a file that is empty or holds only white space. */
export async function openFile(
  byteSource: ByteSource,
  isJsonl: boolean,
  sheet?: string,
): Promise<FileReader | undefined> {
  const source = rewindable(byteSource);
  const head = await headOf(source.peek(), 8);
  const start = head.toString("latin1");
  if (/^(PAR1(?![ -~]{4})|PARE.{0,3}[^\t-\r -\xff])/s.test(start))
    return (await import("./parquet/plan")).openParquet(await seekable(source));
  if (/^(ARROW1\0|\xff{4}...\0)/s.test(start)) return (await import("./arrow/plan")).openArrow(await seekable(source));
  if (isZip(head))
    return convertedReader(source, await (await import("./workbook")).sheetAsCsv(await seekable(source), sheet));
  const text = await openText(source);
  const frame = text && !isJsonl && (await frameAsRows(text));
  return frame ? convertedReader(source, frame) : text && textReader(text, isJsonl);
}

/** Reads the text that a file was turned into, with the file's own sizes and lines. */
async function convertedReader(
  { name, sizeInBytes }: ByteSource,
  { bytes, warnings, linesInFile }: ConvertedFile,
): Promise<FileReader | undefined> {
  const stream = async function* (): AsyncIterable<Uint8Array> {
    for (let at = 0; at < bytes.length; at += 1 << 20) yield bytes.subarray(at, at + (1 << 20));
  };
  const text = await openText({ name, sizeInBytes: bytes.length, stream, peek: stream } as RewindableSource);
  if (!text) return undefined;
  const reader = await textReader(text, false);
  const scaled = (size: number): number => Math.round((size * (sizeInBytes ?? bytes.length)) / bytes.length);
  const inFile = (line: number): number => linesInFile?.[line] ?? 0;
  return {
    ...reader,
    warnings: [...warnings, ...reader.warnings],
    async *chunks(options) {
      let [size, line] = [0, 0];
      for await (const chunk of reader.chunks(options) as AsyncIterable<SpansChunk>) {
        const [sizeBefore, lineBefore] = [size, line];
        [size, line] = [size + chunk.sizeInBytes, line + chunk.numLines];
        yield {
          ...chunk,
          sizeInBytes: scaled(size) - scaled(sizeBefore),
          lines: linesInFile
            ? chunk.lines.map((at) => inFile(lineBefore + at) - inFile(lineBefore))
            : new Uint32Array(),
          numLines: inFile(line) - inFile(lineBefore),
        };
      }
    },
  };
}

/** Any text can be read as lines of prose. The name settles only what the content leaves open. */
async function textReader(text: TextFile, isJsonl: boolean): Promise<FileReader> {
  const { warnings, name: file } = text;
  const extension = extensionOf(file.replace(/\?.*/, ""));
  const lines = (format: "jsonl" | "text"): FileReader => ({
    format,
    warnings,
    chunks: (options) => planLines(text, format, options),
  });

  const json = isJsonl ? "lines" : await jsonLayoutOf(text);
  if (json === "lines") return lines("jsonl");
  if (json) return { format: "json", warnings, chunks: (options) => planJson(text, json, options) };
  const csv = await csvLayoutOf(text, extension === "csv" || extension === "tsv");
  if (csv) {
    const title: Problem = {
      code: "title-skipped",
      severity: "warning",
      message: `The header is taken to be "${csv.columns
        .map(({ heading }) => heading)
        .join(", ")
        .slice(0, 200)}". What stands above it is left out.`,
      at: { file },
    };
    const all = csv.numTitleLines > 0 ? [...warnings, title] : warnings;
    return { format: "csv", warnings: all, chunks: (options) => planCsv(text, csv, options) };
  }
  if (extension === "parquet" || extension === "arrow") {
    const start = JSON.stringify((await text.head(60)).bytes.toString());
    throw damagedFile(file, extension === "arrow" ? "Arrow" : "Parquet", `holds plain text, which starts ${start}`);
  }
  return lines(/^(jsonl?|ndjson)$/.test(extension) ? "jsonl" : "text");
}
