// A sheet of an Excel workbook as CSV, so that titles, totals and cells of JSON are read by the same rules.
import readWorkbook from "read-excel-file/universal";
import { InputError } from "../../contracts/errors";
import { formatList } from "../../contracts/wording";
import { splitWarning, standardSplit, unknownSplit } from "../../io/data-files";
import type { SeekableSource } from "../../io/range-reader";
import { zipMembers } from "../../io/zip";
import { asDamage } from "./columnar";
import type { ConvertedFile } from "./file-reader";

/** All of its XML is held in memory. */
const LARGEST_IN_BYTES = 256 << 20;
const SAVE_AS_CSV = 'Save the sheet as "CSV UTF-8".';

export async function sheetAsCsv(source: SeekableSource, wanted: string | undefined): Promise<ConvertedFile> {
  const { name: file } = source;
  const sheets = (await sheetsOf(source)).filter(({ data }) => data.length > 0);
  const names = sheets.map(({ sheet }) => sheet);
  const named = (split: string): number => sheetOfSplit(names, split);
  const index = wanted === undefined || wanted === "train" ? Math.max(named("train"), 0) : named(wanted);
  if (index < 0) throw unknownSplit(wanted as string, names, file);
  const others = names.filter((_, other) => other !== index);
  const message = `Only the sheet "${names[index]}" is read, without ${formatList(others)}.`;
  const isSaid = others.length > 0 && (wanted === undefined || named(wanted) < 0);

  const records = (sheets[index]?.data ?? []).map((cells) => `${cells.map(cellText).join(",")}\r\n`);
  const linesInFile = [
    0,
    0,
    ...records.flatMap((record, row) =>
      record
        .split("\n")
        .slice(1)
        .map(() => row + 1),
    ),
  ];
  return {
    bytes: Buffer.from(records.length > 0 ? `sep=,\r\n${records.join("")}` : ""),
    warnings: isSaid ? [splitWarning("files-left-out", message, file)] : [],
    linesInFile,
  };
}

/** Its index, or -1. The split's own name beats another word for it, such as `test` for `eval`. */
export function sheetOfSplit(sheets: string[], split: string): number {
  const [names, wanted] = [sheets.map((name) => name.toLowerCase()), split.toLowerCase()];
  return names.includes(wanted) ? names.indexOf(wanted) : names.map(standardSplit).indexOf(standardSplit(wanted));
}

async function sheetsOf(source: SeekableSource): ReturnType<typeof readWorkbook<number>> {
  const at = { file: source.name };
  const members = await zipMembers(source);
  if (!members.has("xl/workbook.xml")) {
    const [message, fix] = members.has("[Content_Types].xml")
      ? ["The file is an Office document, but no .xlsx workbook.", SAVE_AS_CSV]
      : ["The file is a zip archive inside another, or under another extension.", "Unpack it first."];
    throw new InputError({ code: "binary-file", message, fix, at });
  }
  const parts = [...members].filter(([path]) => /\.(xml|rels)$/.test(path)).map(([, part]) => part);
  if (parts.reduce((sum, { sizeInBytes = 0 }) => sum + sizeInBytes, 0) > LARGEST_IN_BYTES) {
    const message = `The workbook unpacks to more than the limit of ${LARGEST_IN_BYTES >> 20} MB.`;
    throw new InputError({ code: "row-too-large", message, fix: SAVE_AS_CSV, at });
  }
  // The library that reads the cells verifies no checksum.
  for (const part of parts) for await (const _ of part.stream());
  const bytes = new Uint8Array(await source.read(0, source.sizeInBytes));
  return readWorkbook(bytes.buffer, { trim: false }).catch((error) =>
    Promise.reject(asDamage(new Error(error.message), source.name, "Excel")),
  );
}

/** Excel shows 15 digits, and stores 0.1 + 0.2 with 17. */
function cellText(cell: unknown): string {
  if (cell instanceof Date) return cell.toISOString().replace(/T00:00:00.000Z$|(\.000)?Z$/, "");
  if (typeof cell === "number") return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(15)));
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  return cell === null ? "" : `"${String(cell).replaceAll('"', '""')}"`;
}
