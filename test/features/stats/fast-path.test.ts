import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readLines } from "../../../src/core/datasets/text/lines";
import { detectShape } from "../../../src/core/records/shape";
import { tallyChunk } from "../../../src/features/stats/chunk-tally";
import { fastRows } from "../../../src/features/stats/fast-path";
import { ChunkRows } from "../../../src/pass/chunk-rows";
import { added, variant } from "../../core/tokenizer/small";
import { load } from "../../core/tokenizer/support";
import { awkwardTexts } from "../../core/tokenizer/texts";

function tallied(block, shape, tokenizer) {
  const rows = new ChunkRows(block, shape, 0);
  return { ...tallyChunk(rows, tokenizer), rows: rows.counts() };
}

const rarely = (usual, rare, weight = 25) => fc.oneof({ weight, arbitrary: usual }, { weight: 1, arbitrary: rare });
const asciiOnly = (json) => json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

const strings = awkwardTexts(150, ["<s>", "<mask>"]).map((text) => JSON.stringify(text.slice(0, 12).toWellFormed()));
const oddValue = fc.constantFrom(
  ...[
    "null",
    "true",
    "false",
    "0",
    "-0",
    "1.50",
    "1e5",
    "-2E-3",
    "12345678901234567890",
    "NaN",
    "01",
    "1.",
    "+1",
    "tru",
  ],
  ...[
    "[]",
    "{}",
    '[1, {"a": [null]}]',
    "[1,]",
    '{"a":}',
    '"\\ud800"',
    '"\\udc00\\ud800"',
    '"\\x"',
    '"\\u12g4"',
    '"a\tb"',
  ],
  ...['"\\/\\b\\f"', '[{"type": "text", "text": "a"}]', `${"[".repeat(40)}${"]".repeat(40)}`, '"[]"'],
);
const text = rarely(fc.constantFrom(...strings, ...strings.map(asciiOnly)), oddValue);
const oddKey = fc.constantFrom(
  ...[
    "id",
    "ID",
    "system",
    "System ",
    "tools",
    "text",
    "Text",
    "prompt",
    "messages",
    "role",
    "content",
    "Content",
    "from",
  ],
  ...["source", "__proto__", "te\\u0078t", "k".repeat(40), "é", ""],
);

/** JSON text of an object with these members, and now and then one more or one less, in any order and spacing. */
const object = (members) =>
  fc
    .tuple(
      fc.record(members),
      rarely(fc.constant([]), fc.array(fc.tuple(oddKey, fc.oneof(text, oddValue)), { maxLength: 2 }), 3),
    )
    .map(([usual, more]) => [...Object.entries(usual), ...more])
    .chain((all) =>
      fc.tuple(
        rarely(fc.shuffledSubarray(all, { minLength: all.length }), fc.subarray(all)),
        fc.constantFrom("", " ", "\t "),
      ),
    )
    .map(
      ([entries, gap]) =>
        `{${gap}${entries.map(([key, value]) => `"${key}"${gap}:${gap}${value}`).join(`${gap},${gap}`)}}${gap}`,
    );

const role = rarely(
  fc.constantFrom('"user"', '"assistant"', '"system"', '"tool"', '"ipython"'),
  fc.constantFrom('"User"', '"gpt"', "1"),
);
const turns = fc.array(object({ role, content: text }), { maxLength: 4 }).map((all) => `[${all.join(", ")}]`);
const id = fc.oneof(fc.constant('"row-\\u00e9"'), fc.nat().map(String), oddValue);

const shapes = {
  messages: [{ messages: [{ role: "user", content: "a" }] }, object({ id, messages: rarely(turns, oddValue) })],
  prompt_completion: [{ prompt: "a", completion: "b" }, object({ prompt: text, completion: text })],
  text: [{ text: "a" }, object({ text, meta: oddValue })],
};

const damaged = (row) =>
  fc.tuple(row, fc.nat(), fc.constantFrom("", '"', "\\", ",", "}", "\r", "x")).map(([line, place, insert]) => {
    const at = place % (line.length + 1);
    return line.slice(0, at) + insert + line.slice(insert === "" ? at + 1 : at);
  });

const blockOf = (lines) =>
  readLines({ kind: "jsonl", file: "rows.jsonl", sizeInBytes: 0, isFirst: true, lines: Buffer.from(lines.join("\n")) });

const kinds = {
  "byte-level": {
    normalizer: { type: "NFC" },
    pre_tokenizer: { type: "ByteLevel", add_prefix_space: true },
    added_tokens: [added("<s>"), added("<mask>", { lstrip: true })],
  },
  "byte-fallback": { added_tokens: [added("<s>")] },
};

describe.each(Object.keys(kinds))("with a %s tokenizer", async (kind) => {
  const tokenizer = await load(variant(kind, kinds[kind]));

  test.each(Object.keys(shapes))(
    "%s rows give the same tally from their bytes as from their parsed values",
    async (name) => {
      const [example, row] = shapes[name];
      const shape = detectShape([example]);
      const lines = fc.sample(rarely(row, damaged(row), 6), { numRuns: 900, seed: 1, unbiased: true });
      let numFast = 0;
      // Fewer than a hundred rows at a time, so that every row's length and id is among the longest.
      for (let start = 0; start < lines.length; start += 90) {
        const block = await blockOf(lines.slice(start, start + 90));
        expect(tallied(block, shape, tokenizer)).toEqual(tallied({ ...block, jsonl: undefined }, shape, tokenizer));
        const fast = fastRows(block, shape, tokenizer);
        for (let index = 0; index < block.numRows; index++) if (fast(index)) numFast++;
      }
      expect(numFast).toBeGreaterThan(100);
      expect(numFast).toBeLessThan(800);
    },
  );

  test("rows with more keys and turns than it has room for are counted all the same", async () => {
    const turn = { role: "user", content: "a" };
    const rows = [
      { messages: Array(5000).fill(turn) },
      ...Array.from({ length: 200 }, (_, key) => ({ [key]: 1, messages: [turn] })),
    ];
    const block = await blockOf(rows.map((each) => JSON.stringify(each)));
    expect([...tallied(block, detectShape(rows), tokenizer).tables.turns]).toEqual([1, 200, 5000, 1]);
  });
});
