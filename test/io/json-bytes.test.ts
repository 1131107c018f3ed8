import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteBuilder } from "../../src/io/byte-builder";
import { writeJson, writeJsonString } from "../../src/io/json-bytes";
import { parseJson } from "../../src/json/parse";
import { stringifyJson } from "../../src/json/stringify";
import { Bytes } from "../../src/json/value";

test("a text is spelled as JSON.stringify spells it, and its characters are counted", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary-ascii" }), fc.string({ unit: "binary" }), (ascii, any) => {
      const [text, source, out] = [ascii + any, new ByteBuilder(), new ByteBuilder()];
      source.text(text);
      expect(writeJsonString(out, source)).toBe([...text].length);
      expect(Buffer.from(out.take()).toString()).toBe(JSON.stringify(text));
    }),
  );
});

test("a value has the bytes of its compact JSON", () => {
  const check = (value) => {
    const out = new ByteBuilder();
    writeJson(out, value);
    expect(Buffer.from(out.take()).toString()).toBe(stringifyJson(value));
  };
  fc.assert(fc.property(fc.json({ stringUnit: "binary" }), (json) => check(parseJson(json))));
  check(parseJson('{"2":1.0,"1":[NaN,12345678901234567890123,{},[]],"\\udc00":"a\\ud800"}'));
  check([new Bytes(Buffer.from([255, 0]))]);
});
