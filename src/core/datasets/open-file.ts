import type { Problem } from "../../contracts/problem";
import type { ByteSource } from "../../io/byte-source";
import { headOf } from "../../io/bytes";
import { seekable } from "../../io/range-reader";
import { rewindable } from "../../io/rewindable";
import { damagedFile } from "./columnar";
import type { FileReader } from "./file-reader";
import { planCsv } from "./text/csv";
import { csvLayoutOf } from "./text/csv-layout";
import { planJson } from "./text/json";
import { jsonLayoutOf } from "./text/json-layout";
import { planLines } from "./text/lines";
import { openText, type TextFile } from "./text/text-file";

/** Nothing for a file that is empty or holds only white space. */
export async function openFile(byteSource: ByteSource, isJsonl: boolean): Promise<FileReader | undefined> {
  const source = rewindable(byteSource);
  const start = (await headOf(source.peek(), 8)).toString("latin1");
  if (/^(PAR1(?![ -~]{4})|PARE(.{0,3}\0|[^\t-~]))/s.test(start))
    return (await import("./parquet/plan")).openParquet(await seekable(source));
  if (/^(ARROW1\0|\xff{4}...\0)/s.test(start)) return (await import("./arrow/plan")).openArrow(await seekable(source));
  const text = await openText(source);
  return text && textReader(text, isJsonl);
}

/** Any text can be read as lines of prose. The name settles only what the content leaves open. */
async function textReader(text: TextFile, isJsonl: boolean): Promise<FileReader> {
  const { warnings, name: file } = text;
  const extension = /\.(\w+)$/.exec(file.replace(/\?.*/, "").replace(/\.(gz|zstd?)$/i, ""))?.[1].toLowerCase() ?? "";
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
