import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundleJob } from "../../../src/contracts/bundle";
import { cli } from "../../support/cli";
import { jsonl, scratchFile, scratchFolder } from "../../support/files";
import { writeGguf } from "../../support/gguf.mjs";
import { runJobHere } from "../../support/job";
import { modelFile } from "../bundle/support";
import { check, folderWith, found, ggufWith, IDS, keysOf, TEMPLATE, vocabulary, withWeights, wordsOf } from "./support";

const trainedAs = folderWith();
const WITH_DEFAULT = `{% if messages[0].role != 'system' %}<|open|>system\nBe kind.<|close|>\n{% endif %}${TEMPLATE}`;
const normal = (id) => Int32Array.from({ length: 269 }, (_, each) => (each < 3 && each !== id ? 3 : 1));
const rowsOf = (...questions) =>
  scratchFile(
    "rows.jsonl",
    jsonl(
      questions.map((content) => ({
        messages: [
          { role: "user", content },
          { role: "assistant", content: "Yes." },
        ],
      })),
    ),
  );

test.each([
  ["a folder", () => withWeights(folderWith(), "model.safetensors", { "model.embed_tokens.weight": [269, 8] })],
  ["a GGUF file", () => ggufWith()],
])("%s that is faithful has no problem, alone or against training", async (_, make) => {
  expect(await check(make())).toMatchObject({
    problems: [],
    num_probes: 0,
    embedding_rows: 269,
    turn_end: { id: IDS.close },
  });
  expect(await check(make(), { trainedAs, data: rowsOf("a", "b") })).toMatchObject({
    problems: [],
    num_probes: 6,
    num_rows: 2,
    num_different: 0,
  });
});

test.each([
  [
    "error turn-end-not-stop",
    /under transformers the model runs on.* Add 2 to eos_token_id in generation_config.json/,
    () => folderWith({ "generation_config.json": { eos_token_id: 0 } }),
  ],
  [
    "error turn-end-not-stop",
    /transformers and vLLM.* in config.json/,
    () => folderWith({ "generation_config.json": null }, { eos_token: "<|endoftext|>" }),
  ],
  ["error turn-end-not-stop", /Set tokenizer.ggml.eos_token_id to 2/, () => ggufWith({ eos_token_id: 0 })],
  [
    "error turn-end-not-stop",
    /no token of its own/,
    () => folderWith({}, { chat_template: TEMPLATE.replace("<|close|>", "###") }),
  ],
  [
    "warning stop-lost-in-gguf",
    /make "<\|close\|>" the eos_token/,
    () => folderWith({}, { eos_token: "<|endoftext|>" }),
  ],
  [
    "error stops-too-early",
    /ordinary text, "a"/,
    () => folderWith({ "generation_config.json": { eos_token_id: [2, 100] } }),
  ],
  [
    "error templates-differ",
    /conversion to GGUF takes that one/,
    () => folderWith({ "chat_template.jinja": WITH_DEFAULT }),
  ],
  [
    "error templates-differ",
    /vLLM, takes that one/,
    () => folderWith({ "chat_template.json": { chat_template: WITH_DEFAULT } }),
  ],
  ["warning templates-differ", /They agree/, () => folderWith({ "chat_template.jinja": `{# new #}${TEMPLATE}` })],
  ["error template-missing", /falls back on ChatML/, () => ggufWith({ chat_template: null })],
  ["error prompt-refused", /No\./, () => ggufWith({ chat_template: "{{ raise_exception('No.') }}" })],
  [
    "error marker-not-special",
    /"<\|open\|>", which the vocabulary has/,
    () => ggufWith({ token_type: normal(IDS.open) }),
  ],
  [
    "error marker-not-special",
    /"<\|im_start\|>", which the vocabulary lacks/,
    () => folderWith({}, { chat_template: TEMPLATE.replaceAll("open", "im_start") }),
  ],
  [
    "warning marker-not-special",
    /only if training split/,
    () => folderWith({}, { chat_template: TEMPLATE.replaceAll("open", "user") }),
  ],
  ["error double-bos", /writes it twice/, () => folderWith({}, { chat_template: `{{ bos_token * 2 }}${TEMPLATE}` })],
  [
    "error double-bos",
    /llama.cpp adds one/,
    () => ggufWith({ add_bos_token: true, chat_template: ` {{ bos_token }}${TEMPLATE}` }),
  ],
  ["error eos-after-prompt", /add_eos_token/, () => ggufWith({ add_eos_token: true })],
  [
    "error token-out-of-range",
    /"<\|verdict\|>" \(id 269\) is past the embedding's 269 rows/,
    () => folderWith({ "tokenizer.json": vocabulary("<|verdict|>") }),
  ],
  [
    "error token-out-of-range",
    /past the embedding's 200 rows/,
    () => withWeights(folderWith({ "config.json": null }), "model.safetensors", { "transformer.wte.weight": [200, 8] }),
  ],
  ["error token-out-of-range", /llama.cpp cannot load/, () => ggufWith({}, { rows: 268 })],
  [
    "error embedding-size-differs",
    /Set vocab_size to 300/,
    () => withWeights(folderWith(), "model.safetensors", { "model.embed_tokens.weight": [300, 8] }),
  ],
  [
    "error bad-weights",
    /Git LFS pointer/,
    () => folderWith({ "model.safetensors": "version https://git-lfs.github.com/spec/v1\n" }),
  ],
  ["warning transformers-4-fails", /TokenizersBackend/, () => folderWith({}, { tokenizer_class: "TokenizersBackend" })],
  [
    "warning transformers-4-fails",
    /extra_special_tokens/,
    () => folderWith({}, { extra_special_tokens: ["<|open|>"] }),
  ],
])("alone it finds %s: %s", async (problem, words, make) => {
  const report = await check(make());
  expect(found(report)).toEqual([problem]);
  expect(wordsOf(report)).toMatch(words);
});

const swapped = () => keysOf()["tokenizer.ggml.tokens"].map((token) => ({ "{": "}", "}": "{" })[token] ?? token);

test.each([
  [
    "error template-differs",
    /at its start|after "<\|open\|>" it adds "system\\nBe kind.*"one turn"/,
    () => folderWith({}, { chat_template: WITH_DEFAULT }),
  ],
  [
    "error template-differs",
    /it lacks "<\|open\|>assistant\\n".*every probe/,
    () => ggufWith({ chat_template: TEMPLATE.split("{% if")[0] }),
  ],
  [
    "error prompt-refused",
    /No system.*the probe "system message"/,
    () =>
      ggufWith({
        chat_template: `{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}${TEMPLATE}`,
      }),
  ],
  [
    "error ids-differ",
    /starts with one "<\|endoftext\|>", and training's without.*add_bos_token to false/,
    () => ggufWith({ add_bos_token: true }),
  ],
  ["error ids-differ", /Set tokenizer.ggml.pre to "gpt-2"; it is "qwen2"/, () => ggufWith({ pre: "qwen2" })],
  [
    "error ids-differ",
    /differs from training's in 2 tokens: id 126 is "{" in training, and "}" here/,
    () => ggufWith({ tokens: swapped() }),
  ],
])("against training it finds %s: %s", async (problem, words, make) => {
  const report = await check(make(), { trainedAs });
  expect(found(report)).toEqual([problem]);
  expect(wordsOf(report)).toMatch(words);
});

test("llama.cpp's one BOS stands for the template's own", async () => {
  const chat_template = `{{ bos_token }}${TEMPLATE}`;
  const report = await check(ggufWith({ add_bos_token: true, chat_template }), {
    trainedAs: folderWith({}, { chat_template }),
  });
  expect(report).toMatchObject({ problems: [], num_probes: 6 });
});

test("a difference that only a row shows names that row, and one that no export can avoid is a warning", async () => {
  const data = rowsOf("a", "b ", "cafe\u0301");
  const trimming = await check(folderWith({}, { chat_template: TEMPLATE.replace("m.content", "m.content | trim") }), {
    trainedAs,
    data,
  });
  expect(wordsOf(trimming)).toMatch(/it lacks " ". It shows on 1 of 3 rows, first .*rows.jsonl:2/);
  expect(trimming.comparisons.at(-1)).toMatchObject({ at: { line: 2 }, equal: false });
  const composing = folderWith({ "tokenizer.json": { ...vocabulary(), normalizer: { type: "NFC" } } });
  const report = await check(ggufWith(), { trainedAs: composing, data });
  expect([found(report), wordsOf(report)]).toEqual([["warning ids-differ"], expect.stringContaining("NFC")]);
});

test("a trainer's config gives its template and its rows", async () => {
  const configWith = (more) =>
    scratchFile(
      "train.yaml",
      `model_name_or_path: ${trainedAs}\ndatasets:\n  - path: json\n    data_files: ${rowsOf("a", "b")}\n${more}`,
    );
  expect(await check(ggufWith(), { trainedAs: configWith(""), trainer: "trl" })).toMatchObject({
    problems: [],
    num_rows: 2,
    num_different: 0,
  });
  const other = configWith(`chat_template_path: ${scratchFile("t.jinja", WITH_DEFAULT)}\n`);
  const report = await check(ggufWith(), { trainedAs: other, trainer: "trl" });
  expect(wordsOf(report)).toMatch(/it lacks ".*Be kind.*2 of 2 rows/);
});

test("two causes in one prompt are each named, with where they show", async () => {
  const { problems } = await check(ggufWith({ chat_template: `${WITH_DEFAULT}Sure` }), { trainedAs });
  expect(problems.map(({ message }) => message)).toEqual([
    expect.stringMatching(/it adds "Sure". It shows on every probe/),
    expect.stringMatching(/Be kind.* the probes "one turn", "several turns"/),
  ]);
});

const adapterWith = (settings, files, shapes = {}) =>
  withWeights(
    folderWith({
      "config.json": null,
      "generation_config.json": null,
      "adapter_config.json": { base_model_name_or_path: trainedAs, ...settings },
      ...files,
    }),
    "adapter_model.safetensors",
    { "base_model.model.model.layers.0.self_attn.q_proj.lora_A.weight": [4, 8], ...shapes },
  );

test("an adapter is compared with its base", async () => {
  const grown = { "tokenizer.json": vocabulary("<|verdict|>") };
  expect(await check(adapterWith())).toMatchObject({ kind: "adapter", problems: [] });
  expect(found(await check(adapterWith({}, grown)))).toEqual(["error adapter-lacks-embeddings"]);
  expect(
    found(await check(adapterWith({}, grown, { "base_model.model.model.embed_tokens.weight": [270, 8] }))),
  ).toEqual(["warning ids-differ"]);
  expect(
    found(
      await check(
        adapterWith({}, { "chat_template.jinja": WITH_DEFAULT, "tokenizer_config.json": { eos_token: "<|close|>" } }),
      ),
    ),
  ).toEqual(["warning template-differs"]);
  const base_model_name_or_path = folderWith(
    { "generation_config.json": { eos_token_id: 0 } },
    { eos_token: "<|endoftext|>" },
  );
  expect(found(await check(adapterWith({ base_model_name_or_path })))).toEqual(["error turn-end-not-stop"]);
  expect(found(await check(adapterWith({ base_model_name_or_path: join(scratchFolder(), "gone") })))).toEqual([
    "warning model-not-read",
  ]);
});

test("the embedding is found in a later part, and a missing part is named", async () => {
  const folder = scratchFolder();
  const first = writeGguf(join(folder, "m-00001-of-00002.gguf"), keysOf());
  const second = writeGguf(join(folder, "m-00002-of-00002.gguf"), {}, { "token_embd.weight": [32, 260] });
  expect((await check(first)).problems).toMatchObject([{ code: "token-out-of-range", at: { file: second } }]);
  rmSync(second);
  await expect(check(first)).rejects.toMatchObject({ problem: { at: { file: second } } });
});

test("a bundle's prompt is compared as well", async () => {
  const out = join(scratchFolder(), "m.litertlm");
  await runJobHere(bundleJob, { out, tfliteModel: modelFile(), tokenizerModel: trainedAs, check: false });
  expect(await check(out, { trainedAs })).toMatchObject({ kind: "bundle", num_probes: 1, num_different: 0 });
  expect(found(await check(out, { trainedAs: folderWith({}, { chat_template: WITH_DEFAULT }) }))).toContain(
    "error prompt-differs",
  );
});

test("the command exits with 1 on an error, and shows the tokens that differ", async () => {
  const { code, stdout } = await cli(["check-model", ggufWith({ add_bos_token: true }), "--trained-as", trainedAs]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/1 error\.[\s\S]*- +0 +"<\|endoftext\|>"[\s\S]*\[ids-differ\]/),
  ]);
});
