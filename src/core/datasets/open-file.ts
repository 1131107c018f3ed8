import type { ByteSource } from "../../io/byte-source";
import { rewindable } from "../../io/rewindable";
import type { FileReader } from "./file-reader";
import { planLines } from "./text/lines";
import { openText } from "./text/text-file";

/** Nothing for a file that is empty or holds only white space. */
export async function openFile(byteSource: ByteSource): Promise<FileReader | undefined> {
  const text = await openText(rewindable(byteSource));
  if (!text) return undefined;
  return { format: "jsonl", warnings: text.warnings, chunks: (options) => planLines(text, "jsonl", options) };
}
