// Folders of every kind, against what transformers' AutoTokenizer made of them: see goldens/make_auto.py.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer as RustTokenizer } from "tokenizers";
import { expect, test } from "vitest";
import { tokenizerJsonText } from "../../../src/core/tokenizer/as-json";
import { characterOfByte } from "../../../src/core/tokenizer/byte-spelling";
import { applyFrame } from "../../../src/core/tokenizer/frame";
import { createTokenizer } from "../../../src/core/tokenizer/load";
import { scratchFile, scratchFolder } from "../../support/files";
import { fixture } from "./small";
import { loadSpec } from "./support";

const { texts, cases } = JSON.parse(readFileSync(join(import.meta.dirname, "goldens/auto.json"), "utf8"));

function derived(source) {
  if (source.from.endsWith(".model")) return readFileSync(fixture(source.from));
  const json = JSON.parse(readFileSync(fixture(source.from), "utf8"));
  const { vocab, merges } = json.model;
  const tokens = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  const encoded = (token) => Buffer.from([...token].map((part) => characterOfByte.indexOf(part))).toString("base64");
  const forms = {
    vocab: () => vocab,
    merges: () => `#version: 0.2\n${merges.map((pair) => `${pair.join(" ")}\n`).join("")}`,
    lines: () => tokens.map((token) => `${token}\n`).join(""),
    ranks: () => tokens.map((token, rank) => `${encoded(token)} ${rank}\n`).join(""),
    tekken: () => ({ ...source.with, vocab: tokens.map((token) => ({ token_bytes: encoded(token) })) }),
  };
  return forms[source.as]?.() ?? { ...json, ...source.with };
}

function folderOf(files, rewrite = (text) => text) {
  const folder = scratchFolder();
  for (const [name, source] of Object.entries(files)) {
    const content = source.from ? derived(source) : source;
    const text = typeof content === "string" ? content : JSON.stringify(content);
    scratchFile(name, Buffer.isBuffer(content) ? content : rewrite(text), folder);
  }
  return folder;
}

const named = (name) => cases.find((golden) => golden.name === name);
const idsOf = (tokenizer) => texts.map((text) => [...tokenizer.encode(text)]);

test.each(cases)("$name is loaded as by AutoTokenizer, or warned of", async (golden) => {
  const spec = await loadSpec(folderOf(golden.files));
  const tokenizer = await createTokenizer(spec);
  expect(spec.warnings.some(({ code }) => code === "tokenizer-class-differs")).toBe(golden.differs);
  if (!golden.differs) expect(idsOf(tokenizer)).toEqual(golden.ids);
  expect(Object.fromEntries(tokenizer.addedTokens.map(({ content, id }) => [content, id]))).toEqual(golden.added);
  expect(spec.config.specialTokens).toEqual(golden.named);
  expect(spec.config.paddingSide).toBe(golden.paddingSide);
  if (golden.framed) expect([...applyFrame(tokenizer.frames.single, []).ids]).toEqual(golden.framed);
  if (golden.stopIds) expect(spec.config.generateStop.ids).toEqual(golden.stopIds);
  if (golden.differs || spec.description.splitsSpecialTokens) return;

  const saved = RustTokenizer.fromString(await tokenizerJsonText(spec));
  const encodings = await saved.encodeBatch(texts, { addSpecialTokens: false });
  expect(encodings.map((encoding) => encoding.getIds())).toEqual(golden.ids);
});

test.each(["vocab.json of Qwen 2", "vocab.txt by model_type", "tiktoken ranks"])(
  "%s gives the same ids once Windows has saved it",
  async (name) => {
    const folder = folderOf(named(name).files, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
    expect(idsOf(await createTokenizer(await loadSpec(folder)))).toEqual(named(name).ids);
  },
);

test.each([
  ["added_tokens.json", JSON.stringify({ "<|other|>": 1500 })],
  ["merges.txt", "#version: 0.2\n"],
])("an edit of %s reaches the cached tables and the fingerprint", async (name, content) => {
  const [folder, cache] = [folderOf(named("vocab.json with added_tokens.json").files), scratchFolder()];
  const before = await loadSpec(folder, cache);
  writeFileSync(join(folder, name), content);
  const after = await loadSpec(folder, cache);
  expect(after.fingerprint).not.toBe(before.fingerprint);
  expect(idsOf(await createTokenizer(after))).not.toEqual(idsOf(await createTokenizer(before)));
});

test("a vocabulary that no config explains is loaded with a warning, and one of an unknown class is refused", async () => {
  const { "config.json": _, ...bare } = named("vocab.json by model_type").files;
  expect((await loadSpec(folderOf(bare))).warnings).toMatchObject([{ code: "tokenizer-assumed" }]);
  const clip = folderOf({ ...bare, "tokenizer_config.json": { tokenizer_class: "CLIPTokenizer" } });
  await expect(loadSpec(clip)).rejects.toThrow("CLIPTokenizer");
  await expect(loadSpec(folderOf({ "vocab.json": bare["vocab.json"] }))).rejects.toThrow("no merges.txt");
});

test("another program's config.json beside a tokenizer changes nothing", async () => {
  const { files } = named("added_tokens.json, as Qwen2Tokenizer");
  const [plain, beside] = await Promise.all(
    [files, { ...files, "config.json": "[// mine" }].map((all) => loadSpec(folderOf(all))),
  );
  expect(beside.fingerprint).toBe(plain.fingerprint);
});
