import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GGUFValueType, serializeGgufMetadata } from "@huggingface/gguf";
import { expect, test } from "vitest";
import { cli } from "../../support/cli";
import { jsonl, packagedTokenizer, parseJsonl, scratchFile } from "../../support/files";

const messages = [
  { role: "user", content: "😀" },
  { role: "assistant", content: "b" },
];
const data = scratchFile("chat.jsonl", jsonl([{ messages }, { messages, tools: [{ name: "f" }] }]));

function tokenizerWith(files) {
  const folder = dirname(
    scratchFile("tokenizer.json", readFileSync(join(packagedTokenizer("llama2"), "tokenizer.json"))),
  );
  for (const [name, content] of Object.entries(files))
    scratchFile(name, typeof content === "string" ? content : JSON.stringify(content), folder);
  return folder;
}

async function render(...args) {
  const outcome = await cli(["render", ...args, "--json"]);
  const lines = parseJsonl(outcome.stdout);
  return { ...outcome, lines, texts: lines.map(({ text }) => text) };
}

test("prints text, ids and mask for each row, and reports the rows that it skips", async () => {
  const { lines, stderr, code } = await render(
    scratchFile("a.jsonl", `${jsonl([{ messages }])}{"messages":\n${jsonl([{ messages }])}`),
  );
  expect([code, lines.map(({ row }) => row)]).toEqual([0, [1, 3]]);
  const [{ text, input_ids: ids, assistant_mask: mask, trained_spans: spans }] = lines;
  expect(text).toBe("<|im_start|>user\n😀<|im_end|>\n<|im_start|>assistant\nb<|im_end|>\n");
  expect(mask).toEqual([...Array(ids.length - 3).fill(0), 1, 1, 0]);
  expect([...text].slice(...spans[0]).join("")).toBe("b<|im_end|>");
  expect(stderr).toMatch(/o200k_base[\s\S]*a\.jsonl:2: [\s\S]*Skipped 1 row/);
});

test("shows one row for people, with the trained text marked", async () => {
  const { stdout } = await cli(["render", data, "--row", 2, "--generation-prompt"]);
  expect(stdout).toMatch(/^── Row 2: \d+ tokens, 2 trained ⟦…⟧ \(mask derived\)\n/);
  expect(stdout).toContain("⟦b<|im_end|>⟧\n<|im_start|>assistant\n");
  expect(await cli(["render", data, "--row", 3])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the data has 2 rows"),
  });
});

test("gives both sides of a preference row, cut at the maximum length", async () => {
  const pairs = scratchFile("pairs.jsonl", jsonl([{ prompt: "one two three", chosen: " yes", rejected: " no" }]));
  const { lines } = await render(pairs, "--max-length", 3, "--overflow", "left");
  expect(lines.map(({ side, assistant_mask: mask }) => [side, mask])).toEqual([
    ["chosen", [0, 1, 1]],
    ["rejected", [0, 1, 1]],
  ]);
});

test("takes chat_template.jinja before the config's template, says that they differ, and passes every special token", async () => {
  const folder = tokenizerWith({
    "tokenizer_config.json": { chat_template: "CONFIG", eos_token: "</s>", unk_token: { content: "<unk>" } },
    "chat_template.jinja": "FILE{{ eos_token }}{{ unk_token }}",
  });
  const { texts, stderr } = await render(data, "--tokenizer", folder);
  expect(texts[0]).toBe("FILE</s><unk>");
  expect(stderr).toContain("differs from the one in tokenizer_config.json");
});

test("chooses among named templates by the row's tools, or by name", async () => {
  const named = ["default", "tool_use", "rag"].map((name) => ({ name, template: name }));
  const folder = tokenizerWith({ "tokenizer_config.json": { chat_template: named } });
  expect((await render(data, "--tokenizer", folder)).texts).toEqual(["default", "tool_use"]);
  expect((await render(data, "--tokenizer", folder, "--template-name", "rag")).texts).toEqual(["rag", "rag"]);
  expect((await render(data, "--tokenizer", folder, "--template-name", "x")).stderr).toContain(
    "default, tool_use, rag",
  );
});

test("finds a template in chat_template.json, and says so when there is none", async () => {
  expect(
    (await render(data, "--tokenizer", tokenizerWith({ "chat_template.json": { chat_template: "JSON" } }))).texts[0],
  ).toBe("JSON");
  expect(await render(data, "--tokenizer", tokenizerWith({}))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no chat template"),
  });
});

test("reads a GGUF file's templates, and refuses one that is cut off", async () => {
  const text = (value) => ({ value, type: GGUFValueType.STRING });
  const bytes = serializeGgufMetadata({
    version: { value: 3, type: GGUFValueType.UINT32 },
    tensor_count: { value: 0n, type: GGUFValueType.UINT64 },
    kv_count: { value: 2n, type: GGUFValueType.UINT64 },
    "tokenizer.chat_template": text("plain {{ x }}"),
    "tokenizer.chat_template.tool_use": text("with tools"),
  });
  expect((await render(data, "--template", scratchFile("m.gguf", bytes), "--var", "x=1.0")).texts).toEqual([
    "plain 1.0",
    "with tools",
  ]);
  const cutOff = await render(data, "--template", scratchFile("m.gguf", bytes.subarray(0, 70)));
  expect(cutOff).toMatchObject({ code: 2, stderr: expect.stringContaining("GGUF") });
});

test.each([
  ["a\n{% if x %}", /t\.jinja:2: The chat template is not valid Jinja/],
  ["{% include 'x' %}", /t\.jinja:1: Tokenloom cannot render \{% include %\}/],
  ["\n\n{{ 'a' * 10 ** 10 }}", /t\.jinja:3: The chat template was stopped/],
])("the template %j ends the job with its file and line", async (source, message) => {
  expect(await render(data, "--template", scratchFile("t.jinja", source))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

test("a variable in Python's spelling is refused with the right one", async () => {
  expect((await render(data, "--var", "enable_thinking=False")).stderr).toContain("Write enable_thinking=false.");
});
