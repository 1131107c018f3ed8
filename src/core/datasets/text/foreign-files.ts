import { InputError } from "../../../contracts/errors";
import type { ProblemCode } from "../../../contracts/problem-codes";

const UNPACK = "Unpack it first.";
const EXPORT = "Export its rows as JSONL, Parquet or CSV.";

/** What people pass for a dataset by mistake: its first bytes as Latin-1, a code, what it is, and what to do. */
const FOREIGN_FILES: [RegExp, ProblemCode, string, string][] = [
  [
    /^version https:\/\/git-lfs/,
    "lfs-pointer",
    "a Git LFS pointer, not the data that it stands for",
    'Run "git lfs pull" in its repository.',
  ],
  [
    /^(\xef\xbb\xbf)?\s*<(!doctype html|html[\s>])/i,
    "web-page",
    "a web page, not data",
    "Download the raw file: a link that shows it in a browser, or asks to sign in, gives such a page.",
  ],
  [
    /^\xd0\xcf.\xe0\xa1\xb1/,
    "binary-file",
    "an old or encrypted Excel or Office document",
    'Save it as .xlsx or "CSV UTF-8".',
  ],
  [/^(PK[^ -~]{2}|BZh\d1AY|\xfd7zXZ)/, "binary-file", "an archive inside an archive", UNPACK],
  [/^7z\xbc\xaf/, "binary-file", "a 7z archive", UNPACK],
  [/^[\s\S]{256}\0ustar/, "binary-file", "a tar archive", UNPACK],
  [/^(PAR1[^ -~]|ARROW1\0|\xff{4})/, "binary-file", "Parquet or Arrow inside an archive", UNPACK],
  [/^SQLite format 3\0/, "binary-file", "a SQLite database", EXPORT],
  [/^%PDF-/, "binary-file", "a PDF document", "Extract its text first."],
];

/** Throws for the start of a file that holds no rows of text. */
export function refuseForeignFile(head: Buffer, file: string, isUtf16: boolean): void {
  const start = head.toString("latin1", 0, 4096);
  const refuse = (code: ProblemCode, kind: string, fix: string): never => {
    throw new InputError({ code, message: `The file is ${kind}.`, fix, at: { file } });
  };
  for (const [pattern, ...refusal] of FOREIGN_FILES) if (pattern.test(start)) refuse(...refusal);
  // A stray control character is a fault of its row. Binary data has them throughout.
  const numControls = start.match(/[^\t-\r -\xff]/g)?.length ?? 0;
  if (!isUtf16 && numControls > 2 && numControls > start.length / 16) {
    refuse("binary-file", "binary, and neither Parquet nor Arrow", EXPORT);
  }
}
