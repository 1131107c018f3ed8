import { InputError } from "../../../contracts/errors";
import type { Problem } from "../../../contracts/problem";
import { asBuffer, headOf, startsWith } from "../../../io/bytes";
import { compressionOf, decompress } from "../../../io/decompress";
import { encodingOf, toUtf8, UTF8_BOM } from "../../../io/encoding";
import type { RewindableSource } from "../../../io/rewindable";
import { refuseForeignFile } from "./foreign-files";

export const HEAD_SIZE_IN_BYTES = 64 << 10;
export const [TAB, LINE_FEED, CARRIAGE_RETURN, SPACE, QUOTE] = [0x09, 0x0a, 0x0d, 0x20, 0x22];

/** Progress counts in whole steps, so a chunk's size is the same however a disk or a network cuts the bytes. */
const PROGRESS_STEP_IN_BYTES = 512 << 10;

type Pieces = AsyncIterable<Uint8Array>;

/** A file's text as UTF-8 with line feeds, whatever its compression and encoding. It may start with a BOM. */
export interface TextFile {
  name: string;
  /** Set where the file's own bytes are that text, so that any thread can read a part of it. */
  plain?: { path: string; sizeInBytes: number };
  warnings: Problem[];
  /** The start of the text, after any BOM, and whether that is all of it. */
  head(sizeInBytes: number): Promise<{ bytes: Buffer; isWhole: boolean; offsetInBytes: number }>;
  /** `takeProgress` gives the bytes of the file that have been used since it was last called. */
  open(isSample?: boolean): { pieces: Pieces; takeProgress(): number };
}

/** Nothing for a file that is empty or holds only white space. */
export async function openText(source: RewindableSource): Promise<TextFile | undefined> {
  const { name, path, sizeInBytes } = source;
  const steps: ((pieces: Pieces) => Pieces)[] = [];
  const decode = (pieces: Pieces): Pieces => steps.reduce((stream, step) => step(stream), pieces);
  const peek = (length = HEAD_SIZE_IN_BYTES): Promise<Buffer> => headOf(decode(source.peek()), length);

  const compression = compressionOf(await peek(10));
  if (compression) steps.push((pieces) => decompress(pieces, compression, name));
  const raw = await peek();
  const encoding = await encodingOf(raw, raw.length < HEAD_SIZE_IN_BYTES);
  refuseForeignFile(raw, name, encoding.startsWith("utf-16"));
  if (encoding !== "utf-8") steps.push((pieces) => toUtf8(pieces, encoding, name));
  const start = await peek();
  if (start.length < HEAD_SIZE_IN_BYTES && start.toString().trim() === "") return undefined;
  if (start.subarray(0, 16).includes(0)) {
    const message = "The file is binary, or text in UTF-32.";
    throw new InputError({ code: "binary-file", message, fix: "Save it as UTF-8.", at: { file: name } });
  }
  if (endsLinesWithReturns(start)) steps.push(returnsToLineFeeds);

  const guess: Problem = {
    code: "guessed-encoding",
    severity: "warning",
    message: "The file is not UTF-8, so it is read as Windows-1252, which Excel writes in Western locales.",
    fix: "If letters look wrong, save it as UTF-8.",
    at: { file: name },
  };
  return {
    name,
    plain: steps.length === 0 && path !== undefined && sizeInBytes !== undefined ? { path, sizeInBytes } : undefined,
    warnings: encoding === "windows-1252" ? [guess] : [],
    async head(length) {
      const bytes = await peek(length);
      const isWhole = bytes.length < length;
      const offsetInBytes = startsWith(bytes, UTF8_BOM) ? UTF8_BOM.length : 0;
      return { bytes: bytes.subarray(offsetInBytes), isWhole, offsetInBytes };
    },
    open(isSample) {
      let [used, reported] = [0, 0];
      async function* counted(): Pieces {
        for await (const piece of isSample ? source.peek() : source.stream()) {
          for (let rest = piece; rest.length > 0; ) {
            const part = rest.subarray(0, PROGRESS_STEP_IN_BYTES - (used % PROGRESS_STEP_IN_BYTES));
            used += part.length;
            rest = rest.subarray(part.length);
            yield part;
          }
        }
      }
      const takeProgress = (): number => {
        const before = reported;
        reported = Math.min(Math.ceil(used / PROGRESS_STEP_IN_BYTES) * PROGRESS_STEP_IN_BYTES, sizeInBytes ?? used);
        return reported - before;
      };
      return { pieces: decode(counted()), takeProgress };
    },
  };
}

/** Excel for Mac long ended rows with a bare carriage return, and kept line feeds inside cells. */
function endsLinesWithReturns(head: Buffer): boolean {
  const [firstReturn, firstFeed] = [head.indexOf(CARRIAGE_RETURN), head.indexOf(LINE_FEED)];
  if (firstReturn < 0 || firstReturn === HEAD_SIZE_IN_BYTES - 1 || head.includes("\r\n")) return false;
  return (
    firstFeed < 0 || (firstReturn < firstFeed && (head.length === HEAD_SIZE_IN_BYTES || head.at(-1) !== LINE_FEED))
  );
}

async function* returnsToLineFeeds(pieces: Pieces): Pieces {
  for await (const piece of pieces) {
    yield Buffer.from(asBuffer(piece).toString("latin1").replaceAll("\r", "\n"), "latin1");
  }
}
