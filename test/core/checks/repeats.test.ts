import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { passagesOf } from "../../../src/core/checks/passages";
import { EXACT, RepeatFinder } from "../../../src/core/checks/repeats/finder";
import { Fingerprinter } from "../../../src/core/checks/repeats/fingerprints";
import { Similarity } from "../../../src/core/checks/repeats/similarity";
import { Sketcher } from "../../../src/core/checks/repeats/sketcher";
import { Words } from "../../../src/core/checks/words";
import { scratchFolder } from "../../support/files";
import { assetsFolder } from "../tokenizer/support";
import { nearEarlier } from "./brute-force.mjs";
import { A, S, U } from "./support";

const control = { signal: new AbortController().signal, progress() {} };
const text = (text) => ({ kind: "text", text });
const chat = (...messages) => ({ kind: "conversation", messages });

async function find(
  records,
  { threshold = 0.8, memoryInBytes = 1 << 24, folder = scratchFolder(), chunkSize = 500 } = {},
) {
  const settings = { near: { threshold, gramLength: 5 } };
  const [fingerprinter, finder] = [
    new Fingerprinter(settings, assetsFolder),
    new RepeatFinder(settings, { folder, memoryInBytes }),
  ];
  for (let start = 0; start < records.length; start += chunkSize) {
    const chunk = records.slice(start, start + chunkSize);
    fingerprinter.start(chunk.length);
    for (const [index, record] of chunk.entries())
      fingerprinter.add(index, { value: null, record }, passagesOf(record.example ?? record));
    finder.add(fingerprinter.finish());
  }
  const { earlier, percent } = await finder.find(control);
  finder.close();
  return records.flatMap((_, row) => (earlier[row] ? [{ row, earlier: earlier[row] - 1, percent: percent[row] }] : []));
}

let state = 1;
const random = (limit) => {
  state = (state * 48271) % 2147483647;
  return state % limit;
};
const words = (count) => Array.from({ length: count }, () => `w${random(50_000)}`);

/** Rows of 10 to 300 words, each with a copy in which up to 5% of the words are changed. */
function planted(count, prefix = []) {
  return Array.from({ length: count }, () => words(10 + random(290))).flatMap((row) => {
    const rate = random(50);
    const copy = [...row.map((word) => (random(1000) < rate ? words(1)[0] : word)), ...words(1)];
    return [row, copy].map((own) => [...prefix, ...own].join(" "));
  });
}

it("finds in WebAssembly the n-grams that the plain list of words gives", () => {
  const pieces = ["a", "B", "é", "7", " ", " ", ".\n", "_", "中", "文", "😀", "\ud83d", "\ude00", "\u0301", "\0"];
  const sketcher = new Sketcher({ threshold: 0.8, gramLength: 3 }, assetsFolder);
  for (const length of [...Array(200).keys(), 100_000, 5]) {
    const given = `x${Array.from({ length }, () => pieces[random(pieces.length)]).join("")} `;
    const plain = new Words().addText(given);
    const size = Math.min(plain.length, 3);
    const grams = Array.from({ length: plain.length - size + 1 }, (_, start) => plain.gram(start, size, 7) >>> 0 || 1);
    expect(sketcher.readText(given)).toBe(plain.length);
    expect([...sketcher.sketch(7)]).toEqual([...new Set(grams)]);
  }
});

it("calls a row a duplicate whatever the order of its keys, and names the first of its kind", async () => {
  const row = chat(U("q"), A("a"));
  const reordered = chat({ content: "q", role: "user", name: null }, A("a"));
  expect(await find([row, chat(U("x"), A("y")), reordered, row])).toEqual([
    { row: 2, earlier: 0, percent: EXACT },
    { row: 3, earlier: 0, percent: EXACT },
  ]);
});

it("does not call rows duplicates that differ in roles, tools, case or where a turn ends", async () => {
  const rows = [
    chat(U("q"), A("a")),
    chat(A("q"), U("a")),
    { ...chat(U("q"), A("a")), tools: [{ name: "f" }] },
    chat(U("Q"), A("a")),
    chat(U("qa"), A("")),
  ];
  expect((await find(rows)).filter(({ percent }) => percent === EXACT)).toEqual([]);
});

it("finds a near-duplicate at the threshold, and not just under it", async () => {
  const shared = words(44);
  const withTail = (count) => text([...shared, ...words(count)].join(" "));
  expect(await find([withTail(0), withTail(10)])).toEqual([{ row: 1, earlier: 0, percent: 80 }]);
  expect(await find([withTail(0), withTail(11)])).toEqual([]);
});

it("compares characters in scripts with no spaces", async () => {
  const han = Array.from({ length: 80 }, () => String.fromCharCode(0x4e00 + random(3000))).join("");
  expect(await find([text(han), text(`${han.slice(0, 40)}的${han.slice(41)}`), text(han.slice(0, 40))])).toMatchObject([
    { row: 1, percent: 87 },
  ]);
});

it("is not misled by a shared system prompt, or by a good and a bad answer to one prompt", async () => {
  const prompt = words(300).join(" ");
  const labelled = (label) => ({ kind: "unpaired", label, example: chat(U(prompt), A(String(label))) });
  expect(
    await find([chat(S(prompt), U("q"), A("a")), chat(S(prompt), U("r"), A("b")), labelled(true), labelled(false)]),
  ).toEqual([]);
});

it.each([
  [0.8, 0],
  [0.5, 0],
  [0.8, 60],
])("agrees with brute force at a threshold of %f, with a shared start of %i words", async (threshold, numShared) => {
  const texts = planted(400, words(numShared));
  const truth = nearEarlier(texts, threshold);
  const found = (await find(texts.map(text), { threshold })).map(({ row }) => row);
  expect(truth.length).toBeGreaterThan(100);
  expect(truth).toEqual(expect.arrayContaining(found));
  expect(found.length / truth.length).toBeGreaterThan(0.98);
});

it("gives the same from disk as from memory, whatever the chunks", async () => {
  const [records, folder] = [planted(100).map(text), scratchFolder()];
  expect(await find(records, { memoryInBytes: 5000, folder, chunkSize: 7 })).toEqual(await find(records));
  await expect(find(records, { memoryInBytes: 5000, folder: join(folder, "absent") })).rejects.toThrow("ENOENT");
});

it("compares each row of one large cluster once", async () => {
  const shared = words(100).join(" ");
  const compare = vi.spyOn(Similarity.prototype, "ifNear");
  const found = await find(Array.from({ length: 3000 }, (_, index) => text(`${shared} ${index}`)));
  expect([found.length, compare.mock.calls.length]).toEqual([2999, 2999]);
  compare.mockRestore();
});
