// Seeded conversations of plain turns, and their comparison on the outlined path and the plain one.
import fc from "fast-check";
import { expect } from "vitest";
import { readLines } from "../../../src/core/datasets/text/lines";
import { encoderWith } from "../../../src/core/encode/create";
import { detectShape } from "../../../src/core/records/shape";
import { tallyChunk } from "../../../src/features/stats/chunk-tally";
import { fastRows } from "../../../src/features/stats/fast-path";
import { ChunkRows } from "../../../src/pass/chunk-rows";

const WORDS = "the loom weaves, it's 12345 threads. A weft: (across) café naïve 語言模型 😀 x ! ' “q” -- \\ \"".split(
  " ",
);
const ODD = [
  "\n",
  "\n\n",
  "\r\n",
  "\t",
  "  ",
  "\u00a0",
  "\u3000",
  "\ufeff",
  "\x01",
  "e\u0301",
  "▁",
  "<",
  "#",
  "None",
  "0",
];
const ROLES = ["ua", "sua", "uaua", "suaua", "u", "uau", "uata", "uua", "uaa", "a"];
const NAMES = { u: "user", a: "assistant", s: "system", t: "tool" };

/** Contents are words, now and then with odd characters or a text from the template itself, at either end too. */
export function conversations(source, count) {
  const literals = [...source.matchAll(/'([^'\n]{1,30})'|"([^"\n]{1,30})"|(<[^<>\s]{1,28}>)/g)].map((found) =>
    (found[1] ?? found[2] ?? found[3]).replaceAll("\\n", "\n"),
  );
  const mostly = (weight, usual, rare) => fc.oneof({ weight, arbitrary: usual }, rare);
  const odd = fc.oneof(fc.constantFrom(...ODD), fc.constantFrom("<think>", "</think>", ...literals));
  const edge = mostly(9, fc.constant(""), mostly(1, fc.constantFrom("\n", " ", " \n"), odd));
  const words = fc.array(mostly(40, fc.constantFrom(...WORDS), odd), { minLength: 1, maxLength: 24, size: "max" });
  const content = mostly(
    40,
    fc.tuple(edge, words, edge).map(([before, all, after]) => before + all.join(" ") + after),
    edge,
  );
  const roles = mostly(3, fc.constantFrom(...ROLES.slice(0, 3)), fc.constantFrom(...ROLES));
  const rows = fc.tuple(roles, fc.array(content, { minLength: 5, maxLength: 5 }));
  return fc
    .sample(rows, { numRuns: count, seed: 20, unbiased: true })
    .map(([letters, contents]) =>
      [...letters].map((letter, index) => ({ role: NAMES[letter], content: contents[index] })),
    );
}

/** Expects equal results, and gives the share of rows that were measured from their bytes. */
export async function compareWithPlainPath(tokenizer, source, { trainOn = "assistant", count = 270 } = {}) {
  const templates = [{ name: "default", source, file: "chat.jinja", isWholeFile: true }];
  const spec = { templates, variablesJson: "{}", trainOn, nowInMs: 0 };
  const [outlined, plain] = [true, false].map((usesOutlines) => encoderWith(tokenizer, spec, { usesOutlines }));
  const all = conversations(source, count);
  for (const [index, messages] of all.entries()) {
    const example = {
      kind: "conversation",
      messages,
      numPromptMessages: index % 7 === 0 ? messages.length - 1 : undefined,
    };
    const [ours, expected] = [outlined, plain].map((encoder) => {
      const { ids, mask, ...rest } = encoder.encode(example, { generationPrompt: index % 5 === 0 });
      return { ...rest, ids: ids?.join(), mask: mask?.join("") };
    });
    expect(ours, JSON.stringify(messages)).toEqual(expected);
  }
  const shape = detectShape([{ messages: [{ role: "user", content: "a" }] }]);
  let numFast = 0;
  // Fewer than a hundred rows at a time, so that every row's length is among the longest.
  for (let start = 0; start < count; start += 90) {
    const lines = Buffer.from(
      all
        .slice(start, start + 90)
        .map((messages) => JSON.stringify({ messages }))
        .join("\n"),
    );
    const block = await readLines({ kind: "jsonl", file: "rows.jsonl", sizeInBytes: 0, isFirst: true, lines });
    const tallied = (rows, encoder) => [tallyChunk(rows, tokenizer, encoder), rows.counts()];
    expect(tallied(new ChunkRows(block, shape, 0), outlined)).toEqual(
      tallied(new ChunkRows({ ...block, jsonl: undefined }, shape, 0), plain),
    );
    const fast = fastRows(block, shape, tokenizer, outlined);
    for (let index = 0; index < block.numRows; index++) if (fast?.(index)) numFast++;
  }
  return numFast / count;
}
