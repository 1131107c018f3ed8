import { join } from "node:path";
import { expect, test } from "vitest";
import { rustTokenizer } from "../../core/tokenizer/support";
import { cli } from "../../support/cli";
import { jsonl, packagedTokenizer, parseJsonl, scratchFile } from "../../support/files";

const folder = packagedTokenizer("llama2");
const rust = rustTokenizer(join(folder, "tokenizer.json"));
const idsOf = async (text, addSpecialTokens = false) => (await rust.encode(text, null, { addSpecialTokens })).getIds();
const encode = (content, ...flags) =>
  cli(["encode", scratchFile("rows.jsonl", content), "--tokenizer", folder, ...flags]);

test("encode prints the ids of each usable row, and names the lines of the others", async () => {
  const { code, stdout, stderr } = await encode(
    '{"text": "Hi there"}\n{"text": 4}\n{broken\n{"text": "a\\ud800"}\n{"text": ""}',
    "--json",
  );
  expect(code).toBe(0);
  expect(parseJsonl(stdout)).toEqual([
    { input_ids: await idsOf("Hi there") },
    { input_ids: await idsOf("a\ufffd") },
    { input_ids: [] },
  ]);
  expect(stderr).toMatch(/rows.jsonl:2 \(text\).*rows.jsonl:3.*rows.jsonl:4.*lone surrogate.*Skipped 2 rows/s);
});

test("encode takes a nested field and adds special tokens when asked", async () => {
  const { stdout } = await encode(
    jsonl([{ messages: [{ content: "Hi" }] }]),
    "--field",
    "messages[0].content",
    "--add-special-tokens",
  );
  expect(stdout).toBe(`${(await idsOf("Hi", true)).join(" ")}\n`);
});

test("encode names the columns when the field is not among them", async () => {
  const { code, stderr } = await encode(jsonl([{ question: "a", answer: "b" }]));
  expect([code, stderr]).toEqual([2, expect.stringMatching(/no column "text".*question, answer.*--field/)]);
});
