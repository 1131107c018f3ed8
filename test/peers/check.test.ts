import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { nearEarlier } from "../core/checks/brute-force.mjs";
import { expectNothingVanishes } from "../core/checks/planted";
import { cli } from "../support/cli";
import { jsonl, packagedTokenizer, readJsonl, scratchFile } from "../support/files";
import { realData } from "./support";

async function check(data, ...args) {
  const { stdout, stderr } = await cli(["check", data, "--json", "--max-problems", 0, ...args]);
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}

const qwen = (template) => [
  "--tokenizer",
  packagedTokenizer("qwen3"),
  "--template",
  realData(`templates/${template}.jinja`),
];
const rowsOf = ({ problems }, ...codes) =>
  problems.filter(({ code }) => codes.includes(code)).map(({ at }) => at.row - 1);

// The rows and repeats were counted with Python's json module.
it.each([
  ["chat/retail_tools_messages.jsonl", "messages", 103, {}],
  ["chat/stock_tools_messages.jsonl", "messages", 86, {}],
  ["chat/gsm8k_messages.jsonl", "messages", 449, {}],
  ["chat/tulu3_oasst_messages.jsonl", "messages", 100, {}],
  ["chat/reasoning_parts_messages.jsonl", "messages", 50, { "row-mended": 50 }],
  ["chat/quoref_prompt_completion.jsonl", "prompt_completion", 200, { "special-token-in-content": 200 }],
  ["chat/fastchat_sharegpt.json", "sharegpt", 500, {}],
  ["chat/glaive_tools_sharegpt.json", "sharegpt", 300, { duplicate: 35 }],
  ["chat/alpaca_en.json", "alpaca", 999, { duplicate: 14 }],
  ["chat/alpaca_zh.json", "alpaca", 1000, { duplicate: 8 }],
  ["text/c4.jsonl", "text", 300, {}],
  ["text/wikipedia.txt", "text", 30, {}],
  ["pairs/tulu3_preference.jsonl", "preference", 100, {}],
  ["pairs/dpo_sharegpt_en.json", "sharegpt_preference", 300, { duplicate: 5 }],
  ["pairs/orca_openai_dpo.jsonl", "openai_preference", 284, {}],
  ["pairs/kto_unpaired.json", "unpaired_preference", 300, {}],
])("%s is read as %s, with no false alarm", async (file, shape, numRows, counts) => {
  const ignore = ["near-duplicate", "same-prompt", "mojibake", "content-dropped"].flatMap((code) => ["--ignore", code]);
  const result = await check(realData(file), ...qwen("qwen-3"), ...ignore);
  expect([result.shape, result.num_instances, result.counts]).toEqual([shape, numRows, counts]);
});

it.each([
  ["chat/quoref_prompt_completion.jsonl", ({ prompt, completion }) => `${prompt} ${completion}`],
  ["chat/fastchat_sharegpt.json", ({ conversations }) => conversations.map(({ value }) => value).join(" ")],
  ["chat/alpaca_zh.json", ({ instruction, input, output }) => `${instruction} ${input} ${output}`],
])("the near-duplicates of %s are those of brute force", async (file, textOf) => {
  const rows = file.endsWith(".jsonl") ? readJsonl(realData(file)) : JSON.parse(readFileSync(realData(file), "utf8"));
  const truth = nearEarlier(rows.map(textOf));
  const result = await check(realData(file), "--only", "duplicate", "--only", "near-duplicate");
  const found = rowsOf(result, "duplicate", "near-duplicate");
  expect(truth).toEqual(expect.arrayContaining(found));
  expect(found.length / truth.length).toBeGreaterThanOrEqual(0.95);
});

it.each(["qwen-2.5", "qwen-3.5"])("arguments stored as strings are reported once under %s", async (template) => {
  const result = await check(realData("chat/stock_tools_messages.jsonl"), ...qwen(template), "--only", "bad-tool-call");
  expect(result.problems).toMatchObject([{ action: { options: { parseToolArguments: true } } }]);
});

it("finds a GSM8K test question inside a web page, and none in its training rows", async () => {
  const [against, pages] = [realData("formats/gsm8k_test.parquet"), readJsonl(realData("text/c4.jsonl"))];
  const converted = scratchFile("test.jsonl", "");
  await cli(["convert", against, "--map", "user=question", "--map", "assistant=answer", "--out", converted, "--force"]);
  pages[7].text += ` ${readJsonl(converted)[500].messages[0].content} ${pages[8].text}`;
  const options = ["--against", against, "--only", "overlap"];
  expect((await check(scratchFile("pages.jsonl", jsonl(pages)), ...options)).problems).toMatchObject([
    { at: { row: 8 }, related: { row: 501 } },
  ]);
  expect((await check(realData("chat/gsm8k_messages.jsonl"), ...options)).problems).toEqual([]);
});

it("finds the garbled characters of XQuAD's Arabic, and passes its Hindi, Russian and Thai", async () => {
  const result = await check(realData("text/xquad.*.json"), "--map", "text=paragraphs[].context", "--only", "mojibake");
  const articles = JSON.parse(readFileSync(realData("text/xquad.ar.json"), "utf8")).data;
  const garbled = articles.flatMap(({ paragraphs }, index) =>
    paragraphs.some(({ context }) => /â€|[ÂÃ][\u0080-\u00bf]/.test(context)) ? [index] : [],
  );
  expect([result.num_instances, rowsOf(result, "mojibake")]).toEqual([192, garbled]);
});

it.each(readdirSync(realData("templates")).filter((name) => name.endsWith(".jinja")))(
  "under %s, each planted word is in the text or a finding names its place",
  (name) => expectNothingVanishes(readFileSync(realData(`templates/${name}`), "utf8"), 6),
);

it.each(["chat/fastchat_sharegpt.json", "chat/glaive_tools_sharegpt.json"])(
  "the repeated prompts of %s are those of brute force",
  async (file) => {
    const prompts = JSON.parse(readFileSync(realData(file), "utf8")).map(({ conversations, tools }) => {
      const end = conversations.findLastIndex(({ from }) => from === "human") + 1;
      return JSON.stringify([tools, conversations.slice(0, end).map(({ value }) => value.trim())]);
    });
    const truth = prompts.flatMap((prompt, index) => (prompts.indexOf(prompt) < index ? [index] : []));
    expect(rowsOf(await check(realData(file), "--only", "same-prompt"), "same-prompt")).toEqual(truth);
  },
);
