// What check-model says of exports, against what llama.cpp, Ollama and transformers then do.
import { cpSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { check, folderWith, found, ggufWith, TEMPLATE, wordsOf } from "../features/check-model/support";
import { packagedTokenizer, scratchFile, scratchFolder } from "../support/files";
import { vocabularyKeys, writeGgufModel } from "../support/gguf.mjs";
import { startLlamaServer, startOllama } from "./serving/runtimes";
import { askPeer, realData } from "./support";

const script = (name) => join(import.meta.dirname, `serving/${name}.py`);
const rows = { data: realData("chat/alpaca_zh.json"), maxRows: 10 };

function exportOf(name, keys, template) {
  const trainedAs = template ? scratchFolder() : packagedTokenizer(name);
  if (template)
    cpSync(packagedTokenizer(name), dirname(scratchFile("chat_template.jinja", template, trainedAs)), {
      recursive: true,
    });
  return { trainedAs, gguf: writeGgufModel(join(scratchFolder(), "model.gguf"), vocabularyKeys(trainedAs, keys)) };
}

const BRACKETS =
  "{{ bos_token }}{% for m in messages %}{{ m.content ~ eos_token if m.role == 'assistant' else '[INST] ' ~ m.content ~ ' [/INST]' }}{% endfor %}";
const EXPORTS = {
  llama3: exportOf("llama3_1", { pre: "llama-bpe", add_bos_token: true }),
  qwen3: exportOf("qwen3", { pre: "qwen2" }),
  gemma3: exportOf("gemma3", { add_space_prefix: false }),
  sentencepiece: exportOf("llama2", {}, BRACKETS),
};
const servedIds = ({ comparisons }) =>
  Object.fromEntries(
    comparisons.map(({ name, tokens }) => [
      name,
      tokens.flatMap(({ id, seen_by }) => (seen_by === "training" ? [] : id)).join(),
    ]),
  );

test.each(Object.entries(EXPORTS))(
  "a faithful %s raises no error, and has llama-server's prompts",
  async (_, { gguf, trainedAs }) => {
    const ours = await check(gguf, { trainedAs, ...rows });
    expect(ours).toMatchObject({ num_errors: 0, num_rows: 10 });
    const theirs = await check(gguf, { trainedAs, ...rows, server: await startLlamaServer(gguf) });
    expect(theirs).toMatchObject({
      problems: ours.problems,
      server: { runtime: "llama.cpp" },
      num_rows: 10,
      num_probes: ours.num_probes,
    });
    expect(servedIds(theirs)).toEqual(servedIds(ours));
  },
);

test.each([
  ["a doubled BOS", { add_bos_token: true, chat_template: `{{ bos_token }}{{ bos_token }}${TEMPLATE}` }],
  ["another split", { pre: "qwen2" }],
  ["a marker of the normal type", { token_type: Int32Array.from({ length: 269 }, () => 1) }],
])("with %s, llama-server's prompts are the wrong ones that we foretell", async (_, keys) => {
  const [gguf, trainedAs] = [ggufWith(keys), folderWith()];
  const ours = await check(gguf, { trainedAs });
  expect(ours.num_different).toBeGreaterThan(0);
  expect(servedIds(await check(gguf, { trainedAs, server: await startLlamaServer(gguf) }))).toEqual(servedIds(ours));
});

test("Ollama renders our Modelfiles to training's text, and a bare one as we warn", async () => {
  const { url: server, create } = await startOllama();
  const odd = `{{ '{{ "a" }}\\t\\u200b\\\\"""' }}${TEMPLATE}`;
  const quoting = { gguf: ggufWith({ chat_template: odd }), trainedAs: folderWith({}, { chat_template: odd }) };
  const { qwen3, llama3, gemma3 } = EXPORTS;
  for (const [serverModel, { gguf, trainedAs }] of Object.entries({ qwen3, llama3, gemma3, quoting })) {
    const writeModelfile = join(dirname(gguf), "Modelfile");
    const { turn_end } = await check(gguf, { trainedAs, ...rows, writeModelfile });
    await create(serverModel, writeModelfile);
    const report = await check(writeModelfile, { trainedAs, ...rows, server, serverModel });
    expect([report.num_errors, report.num_rows], wordsOf(report)).toEqual([0, 10]);
    expect(report.comparisons.filter(({ equal, name }) => !equal && name !== "tools")).toEqual([]);
    expect(report.stops[0].strings).toEqual([turn_end.token]);
  }
  const bare = scratchFile("Bare", "FROM ./model.gguf\n", dirname(qwen3.gguf));
  expect(found(await check(bare))).toEqual(["warning template-missing"]);
  await create("bare", bare);
  const report = await check(bare, { server, serverModel: "bare" });
  expect(
    report.comparisons[0].tokens
      .filter(({ seen_by }) => seen_by !== "training")
      .map(({ token }) => token)
      .join(""),
  ).toBe("Which fibre takes dye best?");
  expect(found(report)).toContain("error template-differs");
});

test("SmolLM2 with a wrong stop id runs on as we say, and stops after our fix", async () => {
  const folders = [scratchFolder(), scratchFolder()];
  await askPeer(script("generate"), { fetch: "HuggingFaceTB/SmolLM2-135M-Instruct", folders });
  expect(await check(folders[0])).toMatchObject({ num_errors: 0, embedding_rows: 49152 });
  for (const folder of folders) scratchFile("generation_config.json", '{"eos_token_id": 0}', folder);
  const { problems: all, turn_end } = await check(folders[1]);
  const problems = all.filter(({ severity }) => severity === "error");
  expect(problems).toMatchObject([
    {
      code: "turn-end-not-stop",
      severity: "error",
      fix: expect.stringContaining(`Add ${turn_end.id} to eos_token_id`),
    },
  ]);
  writeFileSync(problems[0].at.file, JSON.stringify({ eos_token_id: [0, turn_end.id] }));
  expect((await check(folders[1])).num_errors).toBe(0);
  const [wrong, mended] = await askPeer(script("generate"), { folders, limit: 16 }, "training");
  expect([wrong.length, mended.at(-1)]).toEqual([16, turn_end.id]);
  expect(wrong.slice(0, mended.length)).toEqual(mended);
  expect(mended.length).toBeLessThan(16);
});

test("transformers 4 fails on just the configs that we warn of", async () => {
  const generic = { tokenizer_class: "PreTrainedTokenizerFast" };
  const configs = [
    generic,
    { tokenizer_class: "TokenizersBackend" },
    { ...generic, extra_special_tokens: ["<|open|>"] },
    { ...generic, extra_special_tokens: [] },
    { ...generic, additional_special_tokens: ["<|open|>"] },
  ];
  const folders = configs.map((config) => folderWith({}, config));
  const reports = await Promise.all(folders.map((folder) => check(folder)));
  expect(reports.map(({ problems }) => problems.length === 0)).toEqual(
    await askPeer(script("loads"), folders, "transformers4"),
  );
});
