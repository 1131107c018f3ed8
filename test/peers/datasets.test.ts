import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readAll } from "../core/datasets/support";
import { cliJson } from "../support/cli";
import { jsonl, readJsonl, scratchFile, scratchFolder } from "../support/files";
import { askPeer, realData } from "./support";

const script = join(import.meta.dirname, "datasets/formats.py");
const peerRows = (path, environment) => askPeer(script, { action: "read", path, cache: scratchFolder() }, environment);

// Counted with Python's json, csv and pyarrow.
const ROW_COUNTS = {
  "chat/retail_tools_messages.jsonl": 103,
  "chat/stock_tools_messages.jsonl": 86,
  "chat/gsm8k_messages.jsonl": 449,
  "chat/tulu3_oasst_messages.jsonl": 100,
  "chat/reasoning_parts_messages.jsonl": 50,
  "chat/quoref_prompt_completion.jsonl": 200,
  "chat/fastchat_sharegpt.json": 500,
  "chat/glaive_tools_sharegpt.json": 300,
  "chat/alpaca_en.json": 999,
  "chat/alpaca_zh.json": 1000,
  "text/c4.jsonl": 300,
  "text/wikipedia.txt": 30,
  "text/xquad.ar.json": 48,
  "text/xquad.hi.json": 48,
  "text/xquad.ru.json": 48,
  "text/xquad.th.json": 48,
  "pairs/tulu3_preference.jsonl": 100,
  "pairs/dpo_sharegpt_en.json": 300,
  "pairs/orca_openai_dpo.jsonl": 284,
  "pairs/kto_unpaired.json": 300,
  "pairs/oasst_trees.jsonl": 100,
  "formats/gsm8k_test.parquet": 1319,
  "formats/persona_chat.csv": 968,
};

test.each(Object.entries(ROW_COUNTS))("%s gives its %i rows with no flag and under no name", async (name, count) => {
  const { values, problems, dataset } = await readAll(scratchFile("data", readFileSync(realData(name))));
  expect([values.length, problems, dataset.warnings]).toEqual([count, [], []]);
});

test.each(["formats/gsm8k_test.parquet", "formats/persona_chat.csv"])("%s gives Python's values", async (name) => {
  expect((await readAll(realData(name))).values).toEqual(await peerRows(realData(name)));
});

test("several chunks of real chat read back from every form that Python writes", async () => {
  const chat = readJsonl(realData("chat/tulu3_oasst_messages.jsonl"));
  const rows = Array.from({ length: 3000 }, (_, id) => ({
    id,
    messages: chat[id % chat.length].messages.map(({ role, content }) => ({ role, content: `${id} ${content}` })),
  }));
  const folder = scratchFolder();
  await askPeer(script, { action: "write", source: scratchFile("rows.jsonl", jsonl(rows)), folder });
  const expected = rows.map((row) => JSON.stringify(row));
  expect(readdirSync(folder)).toHaveLength(16);
  for (const name of readdirSync(folder)) {
    const { texts, chunks } = await readAll(join(folder, name));
    expect([name, texts.length, texts.findIndex((text, index) => text !== expected[index])]).toEqual([name, 3000, -1]);
    expect(chunks.length, name).toBeGreaterThan(1);
  }
});

test.each([
  ["chat/fastchat_sharegpt.json", "transformers4"],
  ["chat/glaive_tools_sharegpt.json", "core"],
])("datasets loads the Parquet that convert makes of %s, in the %s environment", async (name, environment) => {
  const [lines, parquet] = ["a.jsonl", "a.parquet"].map((out) => join(scratchFolder(), out));
  for (const out of [lines, parquet])
    await cliJson(["convert", realData(name), "--out", out, "--parse-tool-arguments"]);
  // Only rows and turns may gain nulls. Tools and their arguments must be as they were.
  const withoutNulls = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
  const comparable = (row) => ({ ...withoutNulls(row), messages: row.messages.map(withoutNulls) });
  expect((await peerRows(parquet, environment)).map(comparable)).toEqual(readJsonl(lines).map(comparable));
});

test("datasets finds its features and bytes again in what convert writes", async () => {
  const folder = scratchFolder();
  await askPeer(script, { action: "write_featured", folder });
  const at = (name) => join(folder, name);
  await cliJson(["convert", at("a.parquet"), "--to", "same", "--out", at("b.parquet")]);
  await cliJson(["convert", at("saved"), "--to", "same", "--out", at("c.parquet")]);
  await cliJson([
    "convert",
    at("a.parquet"),
    "--map",
    "user=question",
    "--map",
    "assistant=answer",
    "--out",
    at("d.parquet"),
  ]);
  const paths = ["a", "b", "c", "d"].map((name) => at(`${name}.parquet`));
  const [original, same, saved, messages] = await askPeer(script, { action: "describe", paths, cache: at("cache") });
  expect(original.image).toMatch(/^Image\(.*x89PNG/);
  expect([same, saved]).toEqual([original, original]);
  const { question: _, answer: __, ...others } = original;
  expect(messages).toEqual({ messages: expect.stringContaining("2+2?"), ...others });
});
