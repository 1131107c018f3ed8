import fc from "fast-check";
import { expect, test } from "vitest";
import { writeJsonString } from "../../../src/features/pairs/json-string";
import { ByteBuilder } from "../../../src/io/byte-builder";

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
