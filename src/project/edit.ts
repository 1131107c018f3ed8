// Edits of a project file's text, which leave its comments and layout alone.
import {
  applyEdits,
  createScanner,
  type Edit,
  findNodeAtLocation,
  format,
  type JSONPath,
  modify,
  parseTree,
} from "jsonc-parser";

/** Sets the value at a path. An index of -1 appends, and `undefined` removes. */
export function setValue(text: string, path: JSONPath, value: unknown): string {
  if (value === undefined) return removeValue(text, path);
  const started = parseTree(text) ? text : `${text}${text.trim() ? "\n" : ""}{\n  "format_version": 1\n}\n`;
  const indent = /^[ \t]+(?=")/m.exec(started)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const [edit] = modify(started, path, value, {});
  const placed = afterComment(started, edit);
  const edited = applyEdits(started, placed);
  // Only the new text is laid out, with any bracket that it touches.
  const { offset, content } = placed[placed.length - 1];
  const start = offset + (placed.length > 1 ? placed[0].content.length : 0);
  const touchesEnd = /[\]}]/.test(edited[start + content.length]);
  const range = { offset: start - 1, length: content.length + (touchesEnd ? 2 : 1) };
  return applyEdits(edited, format(edited, range, formattingOptions));
}

/** jsonc-parser inserts right after the last value, which would part that value from the comment at its line's end. */
function afterComment(text: string, edit: Edit): Edit[] {
  const [trailing, comma] = /^[ \t]*(,?)[ \t]*\/\/[^\r\n]*/.exec(text.slice(edit.offset)) ?? [];
  if (trailing === undefined || edit.length > 0 || !edit.content.startsWith(",")) return [edit];
  const lineEnding = text.includes("\r\n") ? "\r\n" : "\n";
  return [
    { offset: edit.offset, length: 0, content: comma ? "" : "," },
    { offset: edit.offset + trailing.length, length: 0, content: lineEnding + edit.content.slice(1) },
  ];
}

// jsonc-parser's own removal takes everything up to the neighbouring value, the neighbour's comments included.
function removeValue(text: string, path: JSONPath): string {
  const tree = parseTree(text);
  const found = tree && findNodeAtLocation(tree, path);
  if (!found) return text;
  const node = found.parent?.type === "property" ? found.parent : found;
  const siblings = node.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const end = node.offset + node.length;
  const after = commaAfter(text, end);
  if (after !== undefined) return cut(cut(text, after, after + 1), node.offset, end);
  const rest = cut(text, node.offset, end);
  const before = previous && commaAfter(text, previous.offset + previous.length);
  return before === undefined ? rest : cut(rest, before, before + 1);
}

function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Removes a range, and its line if nothing else is on it. */
function cut(text: string, start: number, end: number): string {
  const [head, tail] = [text.slice(0, start), text.slice(end)];
  const [indent, rest] = [/\n[ \t]*$/.exec(head), /^[ \t]*\r?\n/.exec(tail)];
  return indent && rest ? head.slice(0, indent.index + 1) + tail.slice(rest[0].length) : head + tail;
}
