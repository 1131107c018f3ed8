import { expect, test } from "vitest";
import { scanRows, startsWithRows } from "../../src/extension/preview/json-rows";

function rowsOf(text: string): string[] {
  const { starts, ends } = scanRows(text);
  return starts.map((start, index) => text.slice(start, ends[index]));
}

test.each([undefined, 2])(
  "the rows of an array are found with an indent of %s, whatever their strings hold",
  (indent) => {
    const rows = [{ text: 'a "}" and a \\' }, { text: "{{\n", inner: [{ a: {} }] }, {}];
    expect(rowsOf(JSON.stringify(rows, null, indent)).map((row) => JSON.parse(row))).toEqual(rows);
  },
);

test("a string that is not closed spoils only its own row, and a row that is not closed runs to the end", () => {
  expect(rowsOf('[{\n"text": "open\n},\n{"text": "b"},\n{"text"')).toEqual([
    '{\n"text": "open\n}',
    '{"text": "b"}',
    '{"text"',
  ]);
});

test("a JSON file counts as a dataset only if it starts like one", () => {
  const heads = [
    '[\n  {\n    "instruction": "',
    '{"text": "a"}\r\n{"text"',
    '[{"key": "ctrl+k"}]',
    '{\n  "text": "a"\n}',
    "[1]",
  ];
  expect(heads.map(startsWithRows)).toEqual([true, true, false, false, false]);
});
