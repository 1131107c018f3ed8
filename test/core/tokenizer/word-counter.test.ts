import { expect, test } from "vitest";
import { splitPatterns } from "../../../src/core/tokenizer/patterns";
import { createPreTokenizer } from "../../../src/core/tokenizer/steps/pre-tokenizers";
import { createWordCounter } from "../../../src/core/tokenizer/word-counter";
import { assetsFolder } from "./support";
import { awkwardTexts } from "./texts";

const entriesOf = ({ bytes, ends, counts }) =>
  Array.from(ends, (end, index) => [Buffer.from(bytes.subarray(ends[index - 1] ?? 0, end)).toString(), counts[index]]);

test.each(Object.keys(splitPatterns))(
  "the splitter for %s counts the words that its regular expression finds",
  (name) => {
    const split = createPreTokenizer([{ type: "Split", pattern: { Regex: splitPatterns[name] } }]);
    const counter = createWordCounter(name, { assetsFolder });
    const expected = new Map();
    for (const text of awkwardTexts(2500, [], 3)) {
      counter.add(text);
      for (const word of split(text, true)) expected.set(word, (expected.get(word) ?? 0) + 1);
    }
    expect(JSON.stringify(entriesOf(counter.words())) === JSON.stringify([...expected])).toBe(true);
  },
);

test("two counters keep their words apart, and take bytes as well as text", () => {
  const [first, second] = [0, 1].map(() => createWordCounter("gpt2", { assetsFolder }));
  first.add("a b b");
  second.add(Buffer.from("é b"));
  expect([first, second].map((counter) => entriesOf(counter.words()).join(";"))).toEqual(["a,1; b,2", "é,1; b,1"]);
});
