// Where a finding stands in the text of its file. Nothing here knows VS Code.
import { createHash } from "node:crypto";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import type { Position } from "../../contracts/problem";

/** Lines and columns count from 0. */
export type Span = [startLine: number, startColumn: number, endLine: number, endColumn: number];

/** Parsing more than this would stall the editor. */
const LONGEST_ROW = 4e6;
const WHOLE_ROW_COLUMNS = 60;

export const digestOf = (line: string): string => createHash("sha256").update(line).digest("base64");

export class RowLocator {
  private readonly digests = new Map<number, string>();
  private readonly lineStarts = [0];
  private parsed: { line: number; node: Node | undefined } | undefined;

  constructor(private readonly text: string) {
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) this.lineStarts.push(end + 1);
  }

  /** The value at the position's path, or else the start of its row. */
  spanOf({ line = 1, row = 1, path }: Position): Span {
    const start = this.lineStarts[line - 1] ?? this.text.length;
    const end = this.lineStarts[line] ?? this.text.length;
    const steps = (path?.match(/\[\d+\]|[^.[\]]+/g) ?? []).map((step) =>
      step[0] === "[" ? Number(step.slice(1, -1)) : step,
    );
    const head = this.text.slice(start, Math.min(end, start + 200)).trimStart();
    // An array of rows on one line.
    const isArray = head[0] === "[" && typeof steps[0] !== "number" && this.lineStarts.length <= 2;
    const root = steps.length > 0 || isArray ? this.parse(line, start, end, head) : undefined;
    const rowNode = isArray ? root?.children?.[row - 1] : root;
    const node = rowNode && deepest(rowNode, steps);
    if (node && node !== rowNode)
      return [...this.pointAt(start + node.offset), ...this.pointAt(start + node.offset + node.length)];
    const from = start + (rowNode?.offset ?? Math.max(0, this.text.slice(start, end).search(/\S/)));
    const length = this.text.slice(from, Math.min(end, from + WHOLE_ROW_COLUMNS)).trimEnd().length;
    return [...this.pointAt(from), ...this.pointAt(from + length)];
  }

  /** The digest of a line's text, without its line break. Lines count from 0. */
  digestAt(line: number): string {
    const start = this.lineStarts[line] ?? this.text.length;
    const digest =
      this.digests.get(line) ?? digestOf(this.text.slice(start, this.lineStarts[line + 1]).replace(/\r?\n$/, ""));
    this.digests.set(line, digest);
    return digest;
  }

  private parse(line: number, start: number, end: number, head: string): Node | undefined {
    if (this.parsed?.line !== line) {
      const isJson = /^[[{]/.test(head) && end - start < LONGEST_ROW;
      // The parser stops at the end of the first value, which may be on a later line.
      this.parsed = { line, node: isJson ? parseTree(this.text.slice(start, start + LONGEST_ROW)) : undefined };
    }
    return this.parsed.node;
  }

  private pointAt(offset: number): [number, number] {
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.lineStarts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return [low, offset - this.lineStarts[low]];
  }
}

/** A field that is missing is shown on what should hold it. */
function deepest(row: Node, steps: (string | number)[]): Node {
  for (let length = steps.length; length > 0; length--) {
    const node = findNodeAtLocation(row, steps.slice(0, length));
    if (node) return node;
  }
  return row;
}
