import { expect, it } from "vitest";
import { RowLocator } from "../../../src/extension/check/ranges";

function textAt(text, at) {
  const [line, from, endLine, to] = new RowLocator(text).spanOf({ file: "a", ...at });
  expect(endLine).toBe(line);
  return text.split("\n")[line].slice(from, to);
}

const rows = ["a", "b"].map((content) => ({ messages: [{ role: "user", content }] }));
const path = "messages[0].content";

it.each([
  ["JSONL", rows.map((row) => JSON.stringify(row)).join("\r\n"), 2],
  ["an indented array", JSON.stringify(rows, null, 2), 10],
  ["an array on one line", `${JSON.stringify(rows)}\n`, 1],
])("finds a value in %s", (_, text, line) => {
  expect(textAt(text, { line, row: 2, path })).toBe('"b"');
});

it("shows a missing field on its parent, and a row that is no JSON by its start", () => {
  expect(textAt('{"messages": [{"role": "user"}]}', { line: 1, path })).toBe('{"role": "user"}');
  expect(textAt("q,a\nWhy?,Because\n", { line: 2, path: "a" })).toBe("Why?,Because");
});
