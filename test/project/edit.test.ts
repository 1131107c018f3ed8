import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { setValue } from "../../src/project/edit";

function valueIn(text) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

test("the first edit starts a file that names its version", () => {
  expect(valueIn(setValue("", ["bundles", -1], "a.task"))).toEqual({ format_version: 1, bundles: ["a.task"] });
  expect(setValue("// Mine", ["bundles", -1], "a.task")).toMatch(/^\/\/ Mine\n\{/);
});

test("an added value follows the file's indentation and line endings", () => {
  const edited = setValue('{\r\n\t"bundles": [\r\n\t\t"a"\r\n\t]\r\n}\r\n', ["bundles", -1], "b");
  expect(edited).toBe('{\r\n\t"bundles": [\r\n\t\t"a",\r\n\t\t"b"\r\n\t]\r\n}\r\n');
  expect(setValue('{\n  "bundles": []\n}', ["bundles", -1], "a")).toBe('{\n  "bundles": [\n    "a"\n  ]\n}');
});

test("a removed entry takes its line with it, and leaves its neighbours' comments", () => {
  const text = '{ "bundles": [\n  "a", // first\n  "b",\n  // last\n  "c"\n] }';
  expect(setValue(text, ["bundles", 1], undefined)).toBe('{ "bundles": [\n  "a", // first\n  // last\n  "c"\n] }');
  expect(setValue(text, ["bundles", 2], undefined)).toBe('{ "bundles": [\n  "a", // first\n  "b"\n  // last\n] }');
});

test("a comment stays on the line that it describes when a value is added after it", () => {
  expect(setValue('{\n  "bundles": [\n    "a" // for phones\n  ]\n}', ["bundles", -1], "b")).toBe(
    '{\n  "bundles": [\n    "a", // for phones\n    "b"\n  ]\n}',
  );
  expect(setValue('{\n  "a": 1, // one\n}', ["b"], 2)).toMatch(/"a": 1, \/\/ one\n {2}"b": 2/);
});

test("any run of edits gives the value that it should, and keeps every comment", () => {
  const text = `// 1
{ /* 2 */ "list": [ // 3
    "a" /* 4 */, // 5
    "b", /* 6 */ "c", // 7
  ], "named": { /* 8 */ "a": 1, // 9
    "b": 2 // 10
  }, "none": [ /* 11 */ ] } // 12`;
  const edit = fc.record({
    kind: fc.constantFrom("list", "named", "none"),
    place: fc.nat(3),
    value: fc.option(fc.string(), { nil: undefined, freq: 2 }),
  });
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 12 }), (edits) => {
      const expected = valueIn(text);
      let edited = text;
      for (const { kind, place, value } of edits) {
        const step = kind === "named" ? "abcd"[place] : value === undefined ? place : -1;
        edited = setValue(edited, [kind, step], value);
        if (kind === "named") expected.named[step] = value;
        else if (value === undefined) expected[kind].splice(place, 1);
        else expected[kind].push(value);
      }
      expect(valueIn(edited)).toEqual(expected);
      for (const [comment] of text.matchAll(/\/[/*] \d+/g)) expect(edited).toContain(comment);
    }),
  );
});
