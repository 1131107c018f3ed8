import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bundleJob, inspectJob } from "../../../src/contracts/bundle";
import { readSentencePieceModel } from "../../../src/core/tokenizer/sentencepiece/model-proto";
import * as bundleHandler from "../../../src/features/bundle/bundle.job";
import * as inspectHandler from "../../../src/features/bundle/inspect.job";
import { encodeFields } from "../../../src/serving/bundle/protobuf";
import { jsonl, packagedTokenizer, scratchFile, scratchFolder } from "../../support/files";
import {
  CHATML,
  codesOf,
  entriesOf,
  golden,
  modelFile,
  runHere,
  sampleModel,
  tokenizerFolder,
  tokenizerJson,
} from "./support";

const bundle = (options) => runHere(bundleJob, bundleHandler, { out: join(scratchFolder(), "out"), ...options });
const inspect = (path, options) => runHere(inspectJob, inspectHandler, { bundle: path, ...options });
const problemOf = (report, code) => report.problems.find((problem) => problem.code === code);
const refusal = (options) =>
  bundle(options).then(
    () => expect.unreachable(),
    (error) => error.problem ?? error,
  );
const seenBy = ({ prompt_comparison }, side) =>
  prompt_comparison.tokens.filter(({ seen_by }) => seen_by === side).map(({ token }) => token);

const pieces = {
  tfliteModel: modelFile({ vocabSize: 40 }),
  tokenizerModel: golden("small.model"),
  startToken: "<s>",
  stopTokens: ["</s>"],
};
const chat = { tfliteModel: modelFile({ vocabSize: 268 }), tokenizerModel: tokenizerFolder(), format: "litertlm" };

describe("beside Google's bundles", () => {
  test("a .task has the same entries at the same offsets", async () => {
    const { path } = await bundle({
      ...pieces,
      tfliteModel: sampleModel,
      tfliteEmbedder: sampleModel,
      stopTokens: ["</s>", "<end>"],
      promptPrefixUser: "a ",
      promptSuffixUser: "<end>",
      promptPrefixModel: "the ",
      promptSuffixModel: "<end>",
      systemPrompt: "loom",
      endRoleToken: "<end>",
    });
    expect(path).toMatch(/out\.task$/);
    expect(entriesOf(path)).toEqual(entriesOf(golden("google.task")));
    expect(readFileSync(path).toString("hex", 0, 8)).toBe("00000000504b0304");
  });

  test("a .litertlm is read with its typed attributes and its tokens given as ids", async () => {
    expect(await inspect(golden("google.litertlm"))).toMatchObject({
      format: "litertlm",
      attributes: { answer: "-42", ratio: "0.5", draft: "true" },
      start_token: "<s>",
      stop_tokens: ["</s>", "<end>"],
      metadata: { prompt_prefix_user: "a ", prompt_prefix_model: "the ", max_num_tokens: 256 },
      other_fields: ["sampler_params", "supports_thinking"],
      model: { context_length: 256, num_logits: 1024, prefill_lengths: [16] },
    });
  });

  test.each(["google.task", "google.litertlm"])("%s rebuilt has the same entries", async (name) => {
    expect(entriesOf((await bundle({ from: golden(name) })).path)).toEqual(entriesOf(golden(name)));
  });

  test("a rebuild changes what it is told to and nothing else", async () => {
    const before = await inspect(golden("google.litertlm"));
    const after = await inspect((await bundle({ from: before.path, stopTokens: ["<end>"], startToken: "" })).path);
    expect(after).toMatchObject({ start_token: null, stop_tokens: ["<end>"] });
    for (const key of ["version", "attributes", "metadata", "other_fields"]) expect(after[key]).toEqual(before[key]);
  });

  test("a conversion says what the other format cannot hold", async () => {
    const task = await bundle({ from: golden("google.litertlm"), format: "task" });
    expect(problemOf(task, "left-out").message).toMatch(/maximum number of tokens.*sampler_params.*attribute answer/);
    expect(await inspect(task.path)).toMatchObject({
      format: "task",
      start_token: "<s>",
      stop_tokens: ["</s>", "<end>"],
    });
    const litertlm = await bundle({ from: golden("google.task"), format: "litertlm" });
    expect(problemOf(litertlm, "left-out").message).toMatch(/a system prompt, role tokens/);
    const { entries, metadata } = await inspect(litertlm.path);
    expect(entries.at(-1).attributes).toEqual({ model_type: "tf_lite_embedder" });
    expect(metadata).toMatchObject({ prompt_suffix_model: "<end>", max_num_tokens: 256 });
  });
});

test.each(["task", "litertlm"])(
  "a .%s is the same bytes every time, and its result says where they are",
  async (format) => {
    const [first, second] = [await bundle({ ...chat, format }), await bundle({ ...chat, format })];
    expect(readFileSync(first.path).equals(readFileSync(second.path))).toBe(true);
    const { entries, size } = await inspect(first.path);
    expect(entries.map(({ offset }) => offset)).toEqual(first.entries.map(({ offset }) => offset));
    expect(size).toBe(first.size);
  },
);

test("a tokenizer whose pattern never ends is refused, and hangs nothing", async () => {
  const pattern = { Regex: "(.*)*(.*)*(.*)*\\1\\2\\3x" };
  const json = { ...tokenizerJson(), pre_tokenizer: { type: "Split", pattern, behavior: "Isolated" } };
  const options = { tokenizerModel: tokenizerFolder({}, json), tokenizer: chat.tokenizerModel };
  expect((await refusal({ ...chat, ...options })).message).toMatch(/does not come to an end/);
});

test("extracting gives back the model and the tokenizer.json as they went in", async () => {
  const extract = join(scratchFolder(), "parts");
  await inspect((await bundle(chat)).path, { extract });
  expect(readFileSync(join(extract, "TF_LITE_PREFILL_DECODE"))).toEqual(readFileSync(chat.tfliteModel));
  expect(readFileSync(join(extract, "tokenizer.json"))).toEqual(
    readFileSync(join(chat.tokenizerModel, "tokenizer.json")),
  );
});

describe("bad input", () => {
  const files = {
    "a Git LFS pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "a saved web page": "\n<!DOCTYPE html><title>Log in</title>",
    "a safetensors checkpoint": "\x02\0\0\0\0\0\0\0{}",
    "a GGUF model": "GGUF\x03\0\0\0",
    "an empty file": "",
  };
  test.each(Object.entries(files))("%s is named as a model, a tokenizer or a bundle", async (noun, content) => {
    const file = scratchFile("x.task", content);
    for (const option of ["tfliteModel", "tokenizerModel", "from"]) {
      expect(await refusal({ ...pieces, [option]: file })).toMatchObject({
        message: expect.stringContaining(noun),
        at: { file },
      });
    }
    expect((await inspect(file)).problems).toMatchObject([
      { severity: "error", message: expect.stringContaining(noun) },
    ]);
  });

  test.each([pieces.tokenizerModel, join(chat.tokenizerModel, "tokenizer.json")])(
    "swapped files are called swapped (%#)",
    async (tokenizer) => {
      const out = join(scratchFolder(), "x.task");
      expect((await refusal({ ...pieces, out, tfliteModel: tokenizer, tokenizerModel: sampleModel })).fix).toMatch(
        /swapped/,
      );
      expect(existsSync(out)).toBe(false);
    },
  );

  test("a cut-off model or tokenizer is refused", async () => {
    const half = (path) => scratchFile("half", readFileSync(path).subarray(0, 301));
    expect((await refusal({ ...pieces, tfliteModel: half(sampleModel) })).code).toBe("file-cut-off");
    expect((await refusal({ ...pieces, tokenizerModel: half(pieces.tokenizerModel) })).code).toBe("bad-tokenizer");
  });

  test("a bare model and half a bundle that are named .task are named for what they are", async () => {
    const bare = await inspect(scratchFile("a.task", readFileSync(sampleModel)));
    expect(bare).toMatchObject({
      format: "tflite",
      problems: [{ severity: "error", message: "This is a TFLite model, not a bundle." }],
    });
    const half = await inspect(scratchFile("a.task", readFileSync(golden("google.task")).subarray(0, 7000)));
    expect(codesOf(half)).toEqual(["file-cut-off"]);
  });

  test("a changed byte in a .task is reported, and is not copied on", async () => {
    const bytes = readFileSync(golden("google.task"));
    bytes[5000] ^= 1;
    const from = scratchFile("a.task", bytes);
    expect(codesOf(await inspect(from))).toContain("checksum-mismatch");
    expect((await refusal({ from })).code).toBe("checksum-mismatch");
  });
});

describe("the checks", () => {
  test("pass a sound bundle with fewer pieces than logits", async () => {
    expect((await bundle({ ...pieces, tfliteModel: modelFile({ vocabSize: 64 }) })).problems).toEqual([]);
  });

  test.each([
    ["signature-missing", { tfliteModel: modelFile({ prefillKey: "other" }) }],
    ["embedder-missing", { tfliteModel: modelFile({ tokensName: "embeddings" }) }],
    ["vocabulary-too-large", { tfliteModel: modelFile({ vocabSize: 32 }) }],
    ["no-stop-token", { stopTokens: [] }],
    ["token-unknown", { startToken: "Ω" }],
  ])("refuse %s, which --no-check writes anyway", async (code, options) => {
    expect((await refusal({ ...pieces, ...options })).code).toBe(code);
    const { path } = await bundle({ ...pieces, ...options, check: false });
    expect(problemOf(await inspect(path), code).severity).toBe("error");
  });

  test.each([
    [
      "unknown-tensor-names",
      { tfliteModel: modelFile({ vocabSize: 40, tokensName: "args_0", prefillKey: "prefill_16" }) },
    ],
    ["token-split", { stopTokens: ["the loom"] }],
    ["token-is-unknown-piece", { stopTokens: ["<unk>"] }],
    ["control-piece-in-text", { promptSuffixUser: "</s>" }],
    ["turn-end-not-stop", { promptSuffixModel: "<end>" }],
    ["mapping-unneeded", { bytesToUnicode: true }],
    ["no-start-token", { startToken: undefined }],
    ["system-prompt-and-affixes", { systemPrompt: "a", promptPrefixSystem: "a" }],
  ])("only warn of %s", async (code, options) => {
    expect((await bundle({ ...pieces, ...options })).problems).toMatchObject([{ code, severity: "warning" }]);
  });

  test("suggest the nearest token", async () => {
    expect((await refusal({ ...pieces, stopTokens: ["<END>>"] })).fix).toContain('Did you mean "<end>"?');
    expect(problemOf(await bundle({ ...chat, stopTokens: ["<im_end>"] }), "token-split").fix).toBe(
      'Did you mean "<|im_end|>"?',
    );
  });

  test("warn of more tokens than the cache holds, with or without a mask", async () => {
    for (const maskLength of [32, 0]) {
      const tfliteModel = modelFile({ vocabSize: 268, cacheLength: 32, maskLength });
      expect(codesOf(await bundle({ ...chat, tfliteModel, maxNumTokens: 4096 }))).toEqual(["max-tokens-over-cache"]);
      expect((await bundle({ ...chat, tfliteModel })).metadata.max_num_tokens).toBe(32);
    }
  });

  test("take a prime in the mask for a length that is set at load", async () => {
    const report = await bundle({ ...chat, tfliteModel: modelFile({ vocabSize: 268, cacheLength: 32003 }) });
    expect(report).toMatchObject({ model: { context_length: null, context_source: "set-at-load" }, problems: [] });
    expect(report.metadata.max_num_tokens).toBeUndefined();
  });

  test("find a method that the runtime lacks, by its line, and only in code", async () => {
    const template = "a.get(1) {# b.get(1) #} {{ 'c.get(1) }}' }}\n\n{{ messages[0].get('role') }}";
    const report = await bundle({ ...chat, embedTemplate: scratchFile("t.jinja", template) });
    const found = report.problems.filter(({ code }) => code === "template-method-missing");
    expect(found).toMatchObject([{ message: expect.stringMatching(/^Line 3 .* \.get\(\)/) }]);
  });

  test("warn of an embedded template that takes content for text", async () => {
    expect(codesOf(await bundle({ ...chat, embedTemplate: scratchFile("t.jinja", CHATML) }))).toContain(
      "template-expects-text",
    );
  });
});

describe("training against serving", () => {
  test("affixes and stop tokens come from the template, which is not embedded", async () => {
    const report = await bundle(chat);
    expect(report).toMatchObject({
      stop_tokens: ["<|im_end|>", "<|endoftext|>"],
      prompt_comparison: { equal: true },
      problems: [],
    });
    expect(report.metadata).toEqual({
      prompt_prefix_user: "<|im_start|>user\n",
      prompt_suffix_user: "<|im_end|>\n",
      prompt_prefix_model: "<|im_start|>assistant\n",
      prompt_suffix_model: "<|im_end|>\n",
      prompt_prefix_system: "<|im_start|>system\n",
      prompt_suffix_system: "<|im_end|>\n",
      max_num_tokens: 256,
    });
  });

  test("a turn's end that is no stop token is proposed", async () => {
    const { problems } = await bundle({ ...chat, stopTokens: ["<|endoftext|>"] });
    expect(problems).toMatchObject([
      { code: "turn-end-not-stop", action: { option: "stopTokens", value: expect.arrayContaining(["<|im_end|>"]) } },
    ]);
  });

  test("a bos that training never sends is no start token, and a .task shows it as extra", async () => {
    const tokenizerModel = tokenizerFolder({ bos_token: "<|endoftext|>", add_bos_token: false });
    expect((await bundle({ ...chat, tokenizerModel })).start_token).toBeNull();
    const task = await bundle({ ...chat, tokenizerModel, format: "task" });
    expect(seenBy(task, "device")).toEqual(["<|endoftext|>"]);
    expect(problemOf(task, "prompt-differs").message).toContain('it adds "<|endoftext|>"');
  });

  test("a bos that the template writes is the start token, once", async () => {
    const tokenizerModel = tokenizerFolder({ bos_token: "<|endoftext|>", chat_template: `{{ bos_token }}${CHATML}` });
    expect(await bundle({ ...chat, tokenizerModel })).toMatchObject({
      start_token: "<|endoftext|>",
      metadata: { prompt_prefix_system: "<|im_start|>system\n" },
      prompt_comparison: { equal: true },
    });
  });

  test("a default system message becomes a .task's system prompt, and is shown as missing from a .litertlm", async () => {
    const template = `{% if messages[0].role != 'system' %}<|im_start|>system\nQ<|im_end|>\n{% endif %}${CHATML}`;
    const tokenizerModel = tokenizerFolder({ bos_token: "<|im_start|>", chat_template: template });
    expect((await bundle({ ...chat, tokenizerModel, format: "task" })).prompt_comparison.equal).toBe(true);
    const litertlm = await bundle({ ...chat, tokenizerModel });
    expect(litertlm.start_token).toBeNull();
    expect(seenBy(litertlm, "training")).toContain("Q");
  });

  test.each([
    [
      "a bos before each exchange",
      "{{ bos_token }}[{{ m.content }}]",
      "{{ m.content }}<|im_end|>",
      "<|im_end|><|endoftext|>",
    ],
    [
      "a line break between turns only",
      "{{ bos_token if loop.first }}[{{ m.content }}]",
      "{{ m.content }}<|im_end|>{{ '\\n' if not loop.last }}",
      "<|im_end|>\n",
    ],
  ])("%s goes into the model's suffix", async (_, user, assistant, suffix) => {
    const template = `{% for m in messages %}{% if m.role == 'user' %}${user}{% else %}${assistant}{% endif %}{% endfor %}`;
    const tokenizerModel = tokenizerFolder({ bos_token: "<|endoftext|>", chat_template: template });
    expect(await bundle({ ...chat, tokenizerModel })).toMatchObject({
      start_token: "<|endoftext|>",
      metadata: { prompt_prefix_user: "[", prompt_suffix_model: suffix },
      problems: [],
    });
  });

  test("inspect compares a finished bundle with training", async () => {
    const { path } = await bundle({ ...chat, propose: false, stopTokens: ["<|im_end|>"] });
    const report = await inspect(path, { tokenizer: chat.tokenizerModel, prompt: "Z" });
    expect(seenBy(report, "both")).toEqual(["Z"]);
    expect(codesOf(report)).toEqual(["prompt-differs"]);
  });

  test("an embedded template becomes affixes in a .task", async () => {
    const from = await bundle({ ...chat, embedTemplate: scratchFile("t.jinja", CHATML) });
    const task = await bundle({ from: from.path, format: "task" });
    expect(task.metadata.prompt_prefix_model).toBe("<|im_start|>assistant\n");
    expect(codesOf(task)).toEqual(expect.arrayContaining(["left-out", "printing-differs"]));
  });
});

describe("a tokenizer.json in a .task", () => {
  const task = { ...chat, format: "task" };
  const piecesOf = ({ path }) => readSentencePieceModel(entriesOf(path)[1].bytes, path).pieces;

  test("keeps its ids, and gets an unknown piece of its own even if its stop token was one", async () => {
    const json = tokenizerJson();
    json.model.unk_token = "<|endoftext|>";
    const report = await bundle({ ...task, tokenizerModel: tokenizerFolder({}, json) });
    const converted = piecesOf(report);
    expect([0, 3 + 32, 262, 268].map((id) => [converted[id].text, converted[id].type])).toEqual([
      ["<|endoftext|>", "user-defined"],
      ["<0x20>", "byte"],
      [" the", "normal"],
      ["<unk>", "unknown"],
    ]);
    expect(report.stop_token_ids).toEqual([[2], [0]]);
  });

  test("has its disagreements counted on the user's text, with a .litertlm recommended", async () => {
    const data = scratchFile("a.jsonl", jsonl([{ text: "it is the one" }, { text: "a\n\nb" }, { text: "😊" }]));
    const report = await bundle({ ...task, data });
    expect(report.tokenizer_agreement).toMatchObject({
      data: { num_texts: 3, num_encoded_differently: 2, num_printed_differently: 1 },
      num_unprintable_tokens: 1,
    });
    expect(problemOf(report, "encoding-differs")).toMatchObject({
      message: expect.stringContaining("2 of your 3 texts"),
      fix: expect.stringContaining(".litertlm"),
    });
  });

  test("prints every token with the mapping on, and then cannot become a .litertlm", async () => {
    const report = await bundle({ ...task, bytesToUnicode: true });
    expect(piecesOf(report)[262].text).toBe("Ġthe");
    expect(report.tokenizer_agreement.num_unprintable_tokens).toBe(0);
    expect((await refusal({ from: report.path, format: "litertlm" })).code).toBe("mapping-needed");
  });

  test("is converted from a SentencePiece-style BPE too", async () => {
    const tokenizerModel = join(packagedTokenizer("llama2"), "tokenizer.json");
    const { tokenizer_agreement } = await bundle({
      ...task,
      tokenizerModel,
      tfliteModel: modelFile({ vocabSize: 32000 }),
    });
    expect(tokenizer_agreement.num_unprintable_tokens).toBe(0);
    expect(tokenizer_agreement.probes.num_encoded_differently).toBeLessThan(2);
  });

  test("is refused where it has no SentencePiece form", async () => {
    const json = { model: { type: "WordLevel", vocab: { a: 0 }, unk_token: "a" } };
    expect(await refusal({ ...task, tokenizerModel: tokenizerFolder({}, json) })).toMatchObject({
      code: "tokenizer-not-convertible",
    });
  });

  test("gives way to the SentencePiece model in its folder, unless that lacks a stop token", async () => {
    const folder = tokenizerFolder();
    const own = scratchFile("tokenizer.model", encodeFields({ 1: [{ 1: "<unk>", 3: 2 }, { 1: "a" }] }), folder);
    const { path } = await bundle({ ...task, tokenizerModel: folder, check: false });
    expect(entriesOf(path)[1].bytes).toEqual(readFileSync(own));
    scratchFile("generation_config.json", '{"eos_token_id": 2}', folder);
    expect((await bundle({ ...task, tokenizerModel: folder })).tokenizer.vocab_size).toBe(269);
  });
});
