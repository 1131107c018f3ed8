import { closeSync, ftruncateSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { spell } from "../../src/core/tokenizer/byte-spelling";
import { MISSING_METHODS } from "../../src/serving/bundle/check-template";
import { codesOf, entriesOf, modelFile, sampleModel, tokenizerFolder } from "../features/bundle/support";
import { cli, cliJson } from "../support/cli";
import { jsonl, packagedTokenizer, readJsonl, repository, scratchFile, scratchFolder } from "../support/files";
import { askPeer, realData } from "./support";

const script = (name) => join(import.meta.dirname, "bundle", `${name}.py`);
const mediapipe = (request) => askPeer(script("google_task"), request, "mediapipe");
const builder = (request) => askPeer(script("google_litertlm"), request, "litert");
const PROMPT = "What is 2 + 2?";
const runtime = (...reports) =>
  askPeer(script("google_runtime"), { paths: reports.map(({ path }) => path), prompt: PROMPT }, "litert");

const fresh = (name) => join(scratchFolder(), name);
const real = (name) => realData(`bundles/${name}`);
const inspect = async (...args) => JSON.parse((await cli(["inspect", ...args, "--json"])).stdout);

/** Takes options under the names of Google's `BundleConfig`. */
function bundle(name, { stop_tokens = [], enable_bytes_to_unicode_mapping, ...options }, ...more) {
  const flags = Object.entries(options).flatMap(([key, value]) => [`--${key.replaceAll("_", "-")}`, value]);
  const mapping = enable_bytes_to_unicode_mapping ? ["--bytes-to-unicode"] : [];
  return cliJson([
    "bundle",
    "--out",
    fresh(name),
    ...flags,
    ...stop_tokens.flatMap((token) => ["--stop-token", token]),
    ...mapping,
    ...more,
  ]);
}

const idsOn = (side, { prompt_comparison }) =>
  prompt_comparison.tokens.filter(({ seen_by }) => seen_by === "both" || seen_by === side).map(({ id }) => id);

let smol: string;
beforeAll(async () => {
  const folder = fresh("parts");
  await inspect(real("test_hf_tokenizer.litertlm"), "--extract", folder);
  smol = join(folder, "tokenizer.json");
});

describe(".task beside mediapipe 0.10.35", () => {
  const base = () => ({
    tflite_model: modelFile({ vocabSize: 4000 }),
    tokenizer_model: real("sentencepiece.model"),
    start_token: "<s>",
    stop_tokens: ["</s>"],
  });
  const same = async (configs) => {
    const ours = [];
    for (const config of configs) ours.push((await bundle("ours", config, "--no-check")).path);
    const build = configs.map((config) => ({ ...config, output_filename: fresh("theirs.task") }));
    const listings = await mediapipe({ build, read: [...ours, ...build.map((config) => config.output_filename)] });
    expect(listings.slice(0, ours.length)).toEqual(listings.slice(ours.length));
    return build.map((config) => config.output_filename);
  };

  test("every entry has the same bytes at the same offset", async () => {
    const texts = (...names) => Object.fromEntries(names.map((name) => [name, `<${name} é>\n`]));
    const embedder = real("dummy_embedding_cpu_model.tflite");
    const variants = [
      {},
      { start_token: "", stop_tokens: ["</s>", "。", "a"], enable_bytes_to_unicode_mapping: true, user_role_token: "" },
      texts("system_prompt", "prompt_prefix_model"),
      texts("prompt_suffix_user", "prompt_suffix_system"),
      {
        ...texts(
          ...["user", "model", "system"].flatMap((role) => [
            `prompt_prefix_${role}`,
            `prompt_suffix_${role}`,
            `${role}_role_token`,
          ]),
          "end_role_token",
        ),
        tflite_embedder: embedder,
        tflite_per_layer_embedder: scratchFile("odd", "12345"),
        tflite_vision_encoder: scratchFile("even", "123456"),
        tflite_vision_adapter: embedder,
      },
    ];
    const theirs = await same(variants.map((variant) => ({ ...base(), ...variant })));
    expect((await inspect(theirs[2])).metadata).toEqual(variants[2]);
  });

  test("so it has with a model just large enough for zip64", async () => {
    const size = 2_050_000_001;
    const tflite_model = modelFile({ vocabSize: 4000, weights: { offset: 65536, size: size - 65536 } });
    const file = openSync(tflite_model, "r+");
    ftruncateSync(file, size);
    closeSync(file);
    const [theirs] = await same([{ ...base(), tflite_model }]);
    expect((await inspect(theirs)).entries[0]).toMatchObject({ offset: 76, size });
    rmSync(theirs);
  });

  test("test_lm_lora.task rebuilt from its parts has the same entries", async () => {
    const folder = fresh("parts");
    const { start_token, stop_tokens } = await inspect(real("test_lm_lora.task"), "--extract", folder);
    const parts = {
      tflite_model: join(folder, "TF_LITE_PREFILL_DECODE"),
      tokenizer_model: join(folder, "TOKENIZER_MODEL"),
    };
    const { path } = await bundle("lora", { ...parts, start_token, stop_tokens });
    expect(entriesOf(path)).toEqual(entriesOf(real("test_lm_lora.task")));
  });
});

describe(".litertlm beside litert-lm-builder", () => {
  test.each(["SentencePiece", "tokenizer.json"])(
    "the sections are equal with %s, and each reads the other's file",
    async (kind) => {
      const tokenizer = kind === "SentencePiece" ? real("sentencepiece.model") : smol;
      const [model, embedder] = [modelFile({ vocabSize: 49152 }), real("dummy_embedding_cpu_model.tflite")];
      const affixes = { prompt_prefix_user: "U:", prompt_suffix_user: "\n", prompt_suffix_system: "é" };
      const options = { tflite_model: model, tflite_embedder: embedder, tokenizer_model: tokenizer, ...affixes };
      const ours = await bundle("a.litertlm", { ...options, start_token: "a", stop_tokens: ["b", "c"] });
      const theirs = {
        out: fresh("b.litertlm"),
        tokenizer,
        models: { tf_lite_prefill_decode: model, tf_lite_embedder: embedder },
        system: [
          ["count", 7, "uint16"],
          ["scale", 0.25, "double"],
        ],
        metadata: {
          start_token: { token_str: "a" },
          stop_tokens: [{ token_str: "b" }, { token_str: "c" }],
          prompt_templates: { user: { prefix: "U:", suffix: "\n" }, system: { suffix: "é" } },
          max_num_tokens: 256,
        },
      };
      const [read, expected] = await builder({ build: [theirs], read: [ours.path, theirs.out] });
      expect(read.sections).toEqual(expected.sections);
      expect(await inspect(theirs.out)).toMatchObject({
        entries: ours.entries,
        metadata: affixes,
        stop_tokens: ["b", "c"],
      });
      const [rebuilt] = await builder({ read: [(await bundle("c.litertlm", { from: theirs.out })).path] });
      expect(rebuilt.listing).toBe(expected.listing);
    },
  );
});

describe("on Google's runtime", () => {
  test("a tokenizer that Tokenloom trained generates and stops, in both formats", async () => {
    const tokenizer_model = fresh("tokenizer");
    await cliJson([
      "train-tokenizer",
      realData("text/c4.jsonl"),
      "--vocab-size",
      1000,
      "--instruct",
      "--out",
      tokenizer_model,
    ]);
    const options = { tflite_model: sampleModel, tokenizer_model };
    const reports = [await bundle("a.litertlm", options), await bundle("a.task", options)];
    const endless = await bundle("b.litertlm", { ...options, stop_tokens: ["<pad>"] });
    expect(reports[0].problems).toEqual([]);
    expect(codesOf(endless)).toEqual(["turn-end-not-stop"]);
    const results = await runtime(...reports, endless);
    for (const [i, report] of reports.entries()) {
      const prompt_ids = idsOn("training", report);
      expect(results[i]).toEqual({
        reply: "Hi!",
        prompt_ids,
        stop_ids: report.stop_token_ids,
        num_tokens: prompt_ids.length + 4,
      });
    }
    expect(results[2].reply).toMatch(/^Hi!(<\/s>)?Hi!/);
  });

  test("an embedded tokenizer.json prints an emoji whole, and its conversion is reported as failing to", async () => {
    const tflite_model = modelFile({ vocabSize: 49152, reply: [19556, 17, 40303, 228, 2] });
    const options = { tflite_model, tokenizer_model: smol, start_token: "<|im_start|>", stop_tokens: ["<|im_end|>"] };
    const data = scratchFile("a.jsonl", jsonl([{ text: "Hello! 😊" }]));
    const [litertlm, task] = [await bundle("a.litertlm", options), await bundle("a.task", { ...options, data })];
    const [whole, garbled] = await runtime(litertlm, task);
    expect(whole.reply).toBe("Hello! 😊");
    expect(garbled.reply).toMatch(/^Hello!ĠðŁĺ/);
    expect(task.tokenizer_agreement.examples[0].printed).toMatch(/^Hello!ĠðŁĺ/);
  });

  test("the prompt that we show for the device is the one that the runtime builds", async () => {
    const options = { tflite_model: modelFile({ vocabSize: 151936, reply: [2] }), stop_tokens: ["#"] };
    const template = (name) => ({ template: realData(`templates/${name}.jinja`) });
    const reports = [
      await bundle("a.litertlm", { ...options, tokenizer_model: packagedTokenizer("llama3_1") }),
      await bundle("a.litertlm", { ...options, tokenizer_model: packagedTokenizer("qwen3") }),
      await bundle("a.litertlm", {
        ...options,
        tokenizer_model: realData("tokenizers/llama2.model"),
        ...template("llama-2"),
      }),
      await bundle("a.task", {
        ...options,
        tokenizer_model: smol,
        start_token: "<|im_start|>",
        ...template("qwen-3"),
      }),
    ];
    expect((await runtime(...reports)).map(({ prompt_ids }) => prompt_ids)).toEqual(
      reports.map((report) => idsOn("device", report)),
    );
  });

  test("a .task's system prompt and byte mapping are ignored there, as we say", async () => {
    const options = { tflite_model: modelFile({ vocabSize: 300, reply: [2] }), tokenizer_model: tokenizerFolder() };
    const prompted = await bundle("a.task", { ...options, system_prompt: "~" });
    const mapped = await bundle("a.task", { ...options, enable_bytes_to_unicode_mapping: true });
    const [withPrompt, withMapping] = await runtime(prompted, mapped);
    expect(codesOf(prompted)).toContain("system-prompt-ignored");
    expect(withPrompt.prompt_ids).toEqual(idsOn("device", prompted).filter((id) => id !== 3 + "~".charCodeAt(0)));
    expect(codesOf(mapped)).toContain("mapping-ignored");
    expect(withMapping.prompt_ids).toContain(268);
  });

  test("the templates that we warn of fail there, and one that we pass does not", async () => {
    const options = { tflite_model: modelFile({ vocabSize: 268, reply: [2] }), tokenizer_model: tokenizerFolder() };
    const receivers = { get: "messages[0]", keys: "messages[0]", values: "messages[0]", append: "[1]", pop: "[1]" };
    const calls = MISSING_METHODS.map(
      (method) => `{{ ${receivers[method] ?? "'a'"}.${method}(${/get|append/.test(method) ? "'role'" : ""}) }}`,
    );
    const reports = [];
    for (const template of ["{{ messages[0].content[0].text.strip() }}", "{{ 'a' + messages[0].content }}", ...calls]) {
      reports.push(await bundle("a.litertlm", { ...options, embed_template: scratchFile("t.jinja", `x${template}`) }));
    }
    const failed = (await runtime(...reports)).map(({ reply }) => reply === null);
    expect(failed).toEqual(reports.map((_, i) => i > 0));
    expect(reports.map((report) => codesOf(report).some((code) => code.startsWith("template-")))).toEqual(failed);
  });
});

describe("a converted tokenizer in real SentencePiece", () => {
  const code = readdirSync(join(repository, "src/json")).map((name) =>
    readFileSync(join(repository, "src/json", name), "utf8"),
  );
  const sample = () => [
    "café é",
    ...code.flatMap((text) => text.split("\n\n")),
    ...readJsonl(realData("text/c4.jsonl"))
      .slice(0, 100)
      .map(({ text }) => text),
  ];

  test.each([
    ["byte-level", () => smol, false],
    ["byte-level with the mapping", () => smol, true],
    ["Mistral's", () => join(packagedTokenizer("llama2"), "tokenizer.json"), false],
  ])("%s disagrees with tokenizers exactly as often as we report", async (_, source, mapped) => {
    const [json, texts] = [source(), sample()];
    const data = scratchFile("a.jsonl", jsonl(texts.map((text) => ({ text }))));
    const options = { tflite_model: modelFile({ vocabSize: 49152 }), tokenizer_model: json, data, stop_tokens: ["a"] };
    const report = await bundle("a.task", { ...options, enable_bytes_to_unicode_mapping: mapped });
    const model = scratchFile("a.model", entriesOf(report.path)[1].bytes);
    const request = { json, model, texts, device_texts: mapped ? texts.map(spell) : texts };
    const { training, device } = await askPeer(script("two_tokenizers"), request, "litert");
    const differing = texts.filter((_, i) => training[i].join() !== device[i].join());
    expect(report.tokenizer_agreement.data).toMatchObject({
      num_texts: texts.length,
      num_encoded_differently: differing.length,
    });
    expect(differing.length).toBeLessThan(texts.length / 2);
    if (json === smol) expect(device[0]).toEqual([83, 1939, 2756, 26411]);
  });
});
