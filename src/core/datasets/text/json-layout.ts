import { tryParseJson } from "../../../json/cell";
import type { JsonLayout } from "./json";
import { HEAD_SIZE_IN_BYTES, type TextFile } from "./text-file";

const LARGEST_HEAD_IN_BYTES = 16 << 20;
/** A Markdown fence or comments above the JSON, as when it was copied from a chat or a page. */
const PREAMBLE = /^\s*(?:(?:```|\/\/|#).*\r?\n\s*){1,20}/;
const NUM_LINES = 20;
const LIST_KEYS = new Set(["data", "rows", "examples", "instances", "items", "records", "samples", "dataset"]);
/** An object with one of these is a row itself, whatever lists it holds. */
const ROW_KEYS = new Set(["messages", "conversations", "prompt", "text", "instruction", "chosen"]);

/** How a text holds JSON rows: `lines` for JSONL, and nothing if it does not. */
export async function jsonLayoutOf(text: TextFile): Promise<JsonLayout | "lines" | undefined> {
  for (let size = HEAD_SIZE_IN_BYTES; ; size *= 16) {
    const { bytes, isWhole, offsetInBytes } = await text.head(size);
    // As Latin-1, JSON keeps its structure and an index is an offset in bytes.
    const head = bytes.toString("latin1").replace(PREAMBLE, (preamble) => " ".repeat(preamble.length));
    const lines = head
      .split("\n")
      .slice(0, isWhole ? undefined : -1)
      .filter((line) => line.trim())
      .slice(0, NUM_LINES);
    const isRow = (line: string): boolean => /^\s*[[{]/.test(line) && tryParseJson(line) !== undefined;
    const startsAsJson = /^\s*(\{\s*["'}]|\[\s*([[{"\]]|null\s*,))/.test(head) || /^\s*[[{]\s*$/.test(head);
    const numRows = lines.filter((line) => /^\S/.test(line) && isRow(line)).length;
    // In a pretty-printed document, such lines are indented or end in a comma.
    const opensDocument = /^\s*([[{]|\{.*\[)\s*$/.test(lines[0] ?? "");
    if (lines.length > 1 && !opensDocument && (numRows * 2 >= lines.length || (startsAsJson && isRow(lines[0]))))
      return "lines";
    const canGrow = !isWhole && size < LARGEST_HEAD_IN_BYTES;
    if (!startsAsJson) return undefined;

    const first = firstValueOf(head);
    const isArray = /^\s*\[/.test(head);
    // Prose may open with a quotation in brackets.
    if (isArray && first.end !== undefined && /^ *[a-zA-Z]/.test(head.slice(first.end, first.end + 8)))
      return undefined;
    const follows = first.end !== undefined && /[^\s`]/.test(head.slice(first.end));
    // The first line of a JSONL file may be longer than the head.
    if (
      canGrow &&
      (isArray
        ? lines.length < 2 && size === HEAD_SIZE_IN_BYTES
        : !follows && (lines.length < 2 || first.listAt === undefined))
    )
      continue;
    if (isArray) return { container: "array", offsetInBytes: offsetInBytes + head.indexOf("[") + 1 };
    if (first.listAt !== undefined && !follows)
      return { container: "object", offsetInBytes: offsetInBytes + first.listAt };
    // Broken lines are better read one by one: each is then a problem of its own.
    const isSequence =
      lines.some((line) => !/^\s*\{/.test(line)) ||
      (follows && /^\s*,|^[ \t]*\{/.test(head.slice(first.end, (first.end ?? 0) + 80)));
    const isOneByOne = !opensDocument && (numRows > 0 || first.end === undefined);
    return isSequence && !isOneByOne
      ? { container: "none", offsetInBytes: offsetInBytes + head.search(/\S/) }
      : "lines";
  }
}

/** Where the first value ends, and where the rows begin if it is an object around a list of rows. */
function firstValueOf(head: string): { end?: number; listAt?: number } {
  const opensList = /\s*:\s*\[(?=\s*[[{\]])/y;
  let listAt: number | undefined;
  let [depth, isRow] = [0, false];
  for (let index = 0; index < head.length; index++) {
    const character = head[index];
    if (character === "{" || character === "[") depth++;
    else if (character === "}" || character === "]") {
      if (--depth === 0) return { end: index + 1, listAt: isRow ? undefined : listAt };
    } else if (character === '"') {
      const start = index + 1;
      for (index++; index < head.length && head[index] !== '"'; index++) if (head[index] === "\\") index++;
      if (depth !== 1) continue;
      const key = head.slice(start, Math.min(index, start + 20)).toLowerCase();
      isRow ||= ROW_KEYS.has(key) && /^\s*:/.test(head.slice(index + 1, index + 9));
      opensList.lastIndex = index + 1;
      if (LIST_KEYS.has(key) && opensList.test(head) && (listAt === undefined || key === "data"))
        listAt = opensList.lastIndex;
    }
  }
  return { listAt: isRow ? undefined : listAt };
}
