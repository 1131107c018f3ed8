import { isUtf8 } from "node:buffer";
import { InputError } from "../contracts/errors";
import { asBuffer, startsWith } from "./bytes";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";
export const UTF8_BOM = "\xef\xbb\xbf";

/** Bytes that fit no encoding count as UTF-8, so that each row which holds them is reported. */
export function encodingOf(head: Buffer): Encoding {
  if (startsWith(head, UTF8_BOM)) return "utf-8";
  if (startsWith(head, "\xff\xfe")) return "utf-16le";
  if (startsWith(head, "\xfe\xff")) return "utf-16be";
  const start = head.toString("latin1", 0, 8);
  if (/^([\t-~]\0){4}/.test(start)) return "utf-16le";
  if (/^(\0[\t-~]){4}/.test(start)) return "utf-16be";
  // The head may end inside a character.
  let end = head.length;
  while (end > head.length - 4 && head[end - 1] >= 0x80) end--;
  const whole = end < head.length && head.length > 4096 ? head.subarray(0, end) : head;
  return !isUtf8(whole) && looksWestern(whole.toString("latin1")) ? "windows-1252" : "utf-8";
}

/** Western text has its accents one by one among ASCII letters; Cyrillic and East Asian code pages make long runs. */
function looksWestern(latin1: string): boolean {
  if (/[\x81\x8d\x8f\x90\x9d]/.test(latin1)) return false;
  const runs = latin1.match(/[\x80-\xff]+/g) ?? [];
  const numUtf8 = runs.filter((run) => isUtf8(Buffer.from(run, "latin1"))).length;
  const numSingle = runs.filter((run) => run.length === 1).length;
  return numUtf8 * 20 < runs.length && numSingle * 2 >= runs.length;
}

// Some versions of Node's TextDecoder read Windows-1252 as Latin-1, which differs in these 32 places.
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Text in another encoding, as UTF-8. */
export async function* toUtf8(
  pieces: AsyncIterable<Uint8Array>,
  encoding: Exclude<Encoding, "utf-8">,
  file: string,
): AsyncIterable<Uint8Array> {
  if (encoding === "windows-1252") {
    for await (const piece of pieces) {
      const latin1 = asBuffer(piece).toString("latin1");
      yield Buffer.from(latin1.replace(/[\x80-\x9f]/g, (character) => WINDOWS_1252[character.charCodeAt(0) - 0x80]));
    }
    return;
  }
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (piece?: Uint8Array): Buffer => {
    try {
      return Buffer.from(decoder.decode(piece, { stream: piece !== undefined }));
    } catch {
      throw new InputError({
        code: "invalid-encoding",
        message: "The file starts as UTF-16, but it is cut off or goes on in another encoding.",
        fix: "Save it as UTF-8.",
        at: { file },
      });
    }
  };
  for await (const piece of pieces) yield decode(piece);
  yield decode();
}
