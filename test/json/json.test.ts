import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonSyntaxError, MAX_NESTING, parseJson } from "../../src/json/parse";
import { stringifyJson } from "../../src/json/stringify";
import { field } from "../../src/json/value";
import cases from "./goldens/values.json";

test("values are read and written as Python's json does", () => {
  for (const { text, compact, indented } of cases) {
    expect(stringifyJson(parseJson(text)), text).toBe(compact);
    expect(stringifyJson(parseJson(text), 4), text).toBe(indented);
  }
});

test("the exact parser agrees with JSON.parse on every value", () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: "binary" }), (text) => {
      // NaN makes JSON.parse fail, so the exact parser reads the rest.
      const [, value] = parseJson(`[NaN,${text}]`);
      expect(JSON.parse(stringifyJson(value))).toEqual(JSON.parse(text));
    }),
    { numRuns: 500 },
  );
});

test("damaged JSON is refused exactly when JSON.parse refuses it", () => {
  const damage = fc.constantFrom("", ",", '"', "\\", "}", "]", "\t", "-", ".", "e", "0", "\u00a0");
  fc.assert(
    fc.property(fc.json(), fc.nat(), fc.nat(2), damage, (text, place, cut, insert) => {
      const at = place % text.length;
      const damaged = text.slice(0, at) + insert + text.slice(at + cut);
      try {
        JSON.parse(damaged);
      } catch {
        expect(() => parseJson(damaged)).toThrow(JsonSyntaxError);
        return;
      }
      expect(() => parseJson(`[NaN,${damaged}]`)).not.toThrow();
    }),
    { numRuns: 2000 },
  );
});

test("an error says what was expected and where", () => {
  expect(() => parseJson('{"a": 1,}')).toThrow('expected a key in double quotes but found "}" at column 9');
  expect(() => parseJson('{"a": "b')).toThrow("a string is not closed; it starts at column 7");
});

test("nesting past the limit is refused, however deep", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(stringifyJson(parseJson(nested(MAX_NESTING)))).toBe(nested(MAX_NESTING));
  for (const depth of [MAX_NESTING + 1, 200_000]) expect(() => parseJson(nested(depth))).toThrow("nested more than");
});

test("a key never reaches a host object", () => {
  expect(field(parseJson("{}"), "constructor")).toBeUndefined();
  expect(field(parseJson('{"__proto__": 1.0}'), "__proto__")).toEqual({ value: 1 });
});
