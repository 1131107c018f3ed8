import { isUtf8 } from "node:buffer";
import { InputError } from "../contracts/errors";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";
type Pieces = AsyncIterable<Uint8Array>;
export const UTF8_BOM = "\xef\xbb\xbf";

/** Any other encoding counts as UTF-8, so that each row which holds its bytes is reported. */
export async function encodingOf(head: Buffer, isWhole: boolean): Promise<Encoding> {
  // JSON and CSV in UTF-16 often lack a BOM, and chardet needs one.
  const unmarked = /^(?:(?<little>[\t-~]\0){4}|(\0[\t-~]){4})/.exec(head.toString("latin1", 0, 8));
  if (unmarked) return unmarked.groups?.little ? "utf-16le" : "utf-16be";
  // The last character of a part may be cut off.
  const end = isWhole ? head.length : head.findLastIndex((byte) => byte >> 6 !== 2);
  if (isUtf8(head.subarray(0, end))) return "utf-8";
  const names = (await import("./guess-encoding")).analyse(head).map(({ name }) => name.toLowerCase());
  // Read as UTF-16, UTF-32 shows its zeros, and is refused for them.
  const unicode = names.find((name) => /^utf-(8|16|32)/.test(name))?.replace("32", "16");
  // A few rows are too little to tell the Latin code pages apart.
  const best = names.find((name) => !/^(iso-8859-[29]|windows-125[0478])$/.test(name));
  return (unicode as Encoding) ?? (best === "windows-1252" || best === "iso-8859-1" ? "windows-1252" : "utf-8");
}

/** A small file in UTF-8 or UTF-16, without its byte order mark. With `fatal`, any other encoding throws. */
export async function decodeText(bytes: Buffer, { fatal = false } = {}): Promise<string> {
  const encoding = await encodingOf(bytes.subarray(0, 4096), bytes.length <= 4096);
  return new TextDecoder(encoding.startsWith("utf-") ? encoding : "utf-8", { fatal }).decode(bytes);
}

export async function* toUtf8(pieces: Pieces, from: Encoding, file: string): Pieces {
  const decoder = new TextDecoder(from, { fatal: true });
  const decode = (piece?: Uint8Array): Buffer => {
    try {
      return Buffer.from(decoder.decode(piece, { stream: piece !== undefined }));
    } catch {
      const message = "The file starts as UTF-16, but it is cut off or goes on in another encoding.";
      throw new InputError({ code: "invalid-encoding", message, fix: "Save it as UTF-8.", at: { file } });
    }
  };
  for await (const piece of pieces) yield decode(piece);
  yield decode();
}
