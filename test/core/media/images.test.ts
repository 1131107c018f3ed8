import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkJob } from "../../../src/contracts/check";
import { convertJob } from "../../../src/contracts/datasets";
import { tokenizeJob } from "../../../src/contracts/prepare";
import { previewJob } from "../../../src/contracts/preview";
import { renderJob } from "../../../src/contracts/render";
import { rowsJob } from "../../../src/contracts/rows";
import { statsJob } from "../../../src/contracts/stats";
import { readImage } from "../../../src/core/media/source";
import { answerOf } from "../../../src/measures/answer";
import { jsonl, packagedTokenizer, readJsonl, scratchFile, scratchFolder } from "../../support/files";
import { runJobHere } from "../../support/job";
import { A, U } from "../records/dialects";
import { plainTemplate, png, pngChunk, visionModel } from "./models";

const qwen = visionModel("qwen2_5_vl", plainTemplate("<|vision_start|><|image_pad|><|vision_end|>"));
const base64 = png(640, 480).toString("base64");
const tagged = (images, text = "<image>What?") => ({ messages: [U(text), A("Teal.")], images });
const withPart = (part) => ({ messages: [U([part, { type: "text", text: "What?" }]), A("Teal.")] });

/** `a.png` beside the rows has 640 × 480 pixels. */
function dataset(...rows) {
  const data = scratchFile("rows.jsonl", jsonl(rows));
  scratchFile("a.png", png(640, 480), dirname(data));
  return data;
}
const run = async (job, data, options = {}) => (await runJobHere(job, { data, tokenizer: qwen, ...options })).result;

// As transformers' processors expand 640 × 480, 1920 × 1080 and 4032 × 3024.
test.each([
  ["qwen3_vl", "<|vision_start|><|image_pad|><|vision_end|>", [302, 2042, 11846]],
  ["gemma4", "<|image|>", [268, 266, 268]],
  ["llava", "<image>", [576, 576, 576]],
  ["llava_next", "<image>", [2340, 1948, 2340]],
  ["internvl", "<IMG_CONTEXT>", [3330, 2306, 3330]],
])("%s gives photos their tokens", async (family, placeholder, counts) => {
  const images = [
    [640, 480],
    [1920, 1080],
    [4032, 3024],
  ].map((size) => png(...size).toString("base64"));
  const row = JSON.stringify(tagged(images, "<image><image><image>"));
  const { result } = await runJobHere(previewJob, { row, tokenizer: visionModel(family, plainTemplate(placeholder)) });
  expect(result.sequences[0].images.map(({ numTokens }) => numTokens)).toEqual(counts);
});

test("every form of a row gives the same ids, and no image token is trained", async () => {
  const url = `data:image/png;base64,${base64}`;
  const rows = [
    tagged(["a.png"]),
    {
      conversations: [
        { from: "human", value: "<image>What?" },
        { from: "gpt", value: "Teal." },
      ],
      image: "a.png",
    },
    { query: "<img>a.png</img>What?", response: "Teal." },
    { ...withPart({ type: "image" }), images: [{ bytes: base64, path: "elsewhere.png" }] },
    withPart({ type: "image", image: "a.png" }),
    withPart({ type: "image_url", image_url: { url } }),
    withPart({ type: "image", source: { type: "base64", media_type: "image/png", data: base64 } }),
    {
      messages: [
        U([{ image: { format: "png", source: { bytes: base64 } } }, { text: "What?" }]),
        A([{ text: "Teal." }]),
      ],
    },
    {
      contents: [
        { parts: [{ inlineData: { mimeType: "image/png", data: base64 } }, { text: "What?" }] },
        { role: "model", parts: [{ text: "Teal." }] },
      ],
    },
  ];
  const text = `<s>user:<|vision_start|>${"<|image_pad|>".repeat(391)}<|vision_end|>What?</s>assistant:Teal.</s>`;
  for (const row of rows) {
    const { lines, result } = await runJobHere(renderJob, { data: dataset(row), tokenizer: qwen, trainOn: "all" });
    const [{ input_ids: ids, assistant_mask: mask }] = lines;
    expect([lines[0].text, result.problems], JSON.stringify(row).slice(0, 99)).toEqual([text, []]);
    expect(ids.filter((_, index) => !mask[index])).toEqual([32002, ...new Array(391).fill(32004), 32003]);
  }
});

test("stats counts images, notices a changed file, and says what a lower limit saves", async () => {
  const data = dataset(tagged(["a.png"]), tagged([], "Text."));
  const report = await run(statsJob, data);
  expect(report).toMatchObject({ total_image_tokens: 393, num_images: 1, length_tables: { image_width: [[640, 1]] } });
  expect(report.image_limits.others[0]).toEqual({ value: 200704, tokens_saved: 391 - 18 * 13 });
  scratchFile("a.png", png(1920, 1080), dirname(data));
  expect(await run(statsJob, data)).toMatchObject({ total_image_tokens: 2693, reads_image_files: true });
  expect(await run(statsJob, dataset(tagged([base64])))).not.toHaveProperty("reads_image_files");
});

test("paths start at the folder of media where one is given", async () => {
  const mediaDir = dirname(scratchFile("a.png", png(1920, 1080)));
  expect((await run(statsJob, dataset(tagged(["a.png"])), { mediaDir })).total_image_tokens).toBe(2693);
});

test("an image at an address is fetched only on request, and once", async () => {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(request.url === "/a.png" ? 200 : 404).end(png(640, 480));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const data = dataset(
    ...["a", "a", "b"].map((name) => tagged([`http://127.0.0.1:${server.address().port}/${name}.png`])),
  );
  try {
    expect([(await run(statsJob, data)).problem_counts, asked]).toEqual([{ "media-not-counted": 3 }, []]);
    const fetched = { total_image_tokens: 2 * 393, problem_counts: { "image-unreadable": 1 } };
    expect(await run(statsJob, data, { fetchImages: true })).toMatchObject(fetched);
    asked.length = 0;
    expect(await run(statsJob, data, { fetchImages: true })).toMatchObject(fetched);
    expect(asked).not.toContain("/a.png");
  } finally {
    server.close();
  }
});

test("a table's images are counted, or named as not counted", async () => {
  const out = join(scratchFolder(), "rows.parquet");
  await runJobHere(convertJob, { data: dataset(tagged([base64])), out });
  expect((await run(statsJob, out)).total_image_tokens).toBe(393);
  const textOnly = await run(statsJob, out, { tokenizer: packagedTokenizer("qwen3") });
  expect(answerOf(textOnly, undefined)).toContain("too low");
  const { warnings } = await runJobHere(renderJob, { data: out, tokenizer: packagedTokenizer("qwen3") });
  expect(warnings.map(({ code }) => code)).toContain("media-not-counted");
});

test("a config.json may hold Python's Infinity in a list", async () => {
  const tokenizer = visionModel("qwen2_5_vl", plainTemplate("<|vision_start|><|image_pad|><|vision_end|>"));
  scratchFile("config.json", '{"model_type": "qwen2_5_vl", "time_step_limit": [0.0, Infinity]}', tokenizer);
  expect((await run(statsJob, dataset(tagged(["a.png"])), { tokenizer })).total_image_tokens).toBe(393);
});

describe("check", () => {
  const codesOf = async (row, options?) =>
    Object.keys((await run(checkJob, dataset(row), options)).counts).filter((code) => /image|media/.test(code));

  test.each([
    [tagged(["a.png"]), []],
    [tagged(["b.png"]), ["image-unreadable"]],
    [tagged([png(3, 900).toString("base64")]), ["image-unreadable"]],
    [tagged(["a.png", "a.png"]), ["image-count-differs"]],
    [tagged(["a.png"], "<image><image>"), ["image-count-differs"]],
    [tagged(["a.png"], "No tag."), ["image-count-differs"]],
    [tagged([]), ["image-count-differs"]],
    [tagged(["https://example.invalid/a.png"]), ["media-not-counted"]],
    [{ ...tagged([], "Listen."), audios: ["a.wav"] }, ["media-not-counted"]],
  ])("finds in %j", async (row, codes) => expect(await codesOf(row)).toEqual(codes));

  test("finds a cut inside an image, and none after it", async () => {
    expect(await codesOf(tagged(["a.png"]), { maxLength: 100 })).toEqual(["image-cut"]);
    expect(await codesOf(tagged(["a.png"]), { maxLength: 398 })).toEqual([]);
  });

  test("names a processor that is not known", async () => {
    const tokenizer = visionModel("llava", plainTemplate("<image>"));
    scratchFile("processor_config.json", '{"processor_class": "OddProcessor"}', tokenizer);
    const { problems } = await run(checkJob, dataset(tagged(["a.png"])), { tokenizer });
    expect(problems.find(({ code }) => code === "media-not-counted").message).toContain("OddProcessor");
  });
});

describe("an export", () => {
  test("keeps each row's images beside its ids, and leaves out rows whose images are unreadable or cut", async () => {
    const long = tagged(["a.png"], `${"word ".repeat(200)}<image>`);
    const data = dataset(tagged(["a.png"]), tagged(["b.png"]), long, tagged([base64]), tagged([], "Text."));
    const out = join(scratchFolder(), "out.jsonl");
    const result = await run(tokenizeJob, data, { out, maxLength: 500 });
    expect(result.problem_counts).toEqual({ "image-unreadable": 1, "image-cut": 1 });
    expect(readJsonl(out).map(({ images }) => images)).toEqual([
      [{ bytes: null, path: join(dirname(data), "a.png") }],
      [{ bytes: base64, path: null }],
      [],
    ]);
  });

  test.each(["out.parquet", "out.arrow"])("packs images with their rows in %s", async (name) => {
    const [out, back] = [name, "back.jsonl"].map((file) => join(scratchFolder(), file));
    await run(tokenizeJob, dataset(tagged([base64]), tagged([base64])), { out, maxLength: 1000, pack: true });
    await runJobHere(convertJob, { data: out, out: back, to: "same" });
    expect(readJsonl(back).map(({ images }) => images.map(({ bytes }) => bytes))).toEqual([[base64, base64]]);
  });
});

test("a view is sent images from the data's folder, and from no other", async () => {
  const data = dataset(tagged(["a.png", scratchFile("b.png", png(56, 56))], "<image><image>"));
  const [{ parts }] = (await run(rowsJob, data, { row: 1, countTokens: true })).detail.sections[0].turns;
  const { result } = await runJobHere(previewJob, {
    row: JSON.stringify(readJsonl(data)[0]),
    rowFile: data,
    tokenizer: qwen,
  });
  for (const images of [parts.map(({ image }) => image), result.sequences[0].images]) {
    expect(images.map(({ dataUrl, numTokens }) => [dataUrl, numTokens])).toEqual([
      [`data:image/png;base64,${base64}`, 393],
      [undefined, 6],
    ]);
  }
});

describe("a header", () => {
  const whole = png(640, 480);

  test("gives the size that its EXIF turns it to", () => {
    const exif = Buffer.from("4d4d002a00000008000101120003000000010006000000000000", "hex");
    const bytes = Buffer.concat([whole.subarray(0, 33), pngChunk("eXIf", exif), whole.subarray(33)]);
    expect(readImage({ bytes })).toMatchObject({ width: 480, height: 640 });
  });

  test.each([
    [png(2 ** 31 - 1, 2 ** 31 - 1), /more than Pillow opens/],
    [whole.subarray(0, 45), /cut off/],
    [whole.subarray(0, 18), /cut off/],
    [Buffer.from("ffd8ffe000104a4649460001", "hex"), /cut off/],
    [Buffer.from('<svg width="9" height="9"></svg>'), /SVG/],
    [Buffer.alloc(0), /empty/],
  ])("is refused with its cause (%#)", (bytes, cause) => {
    expect(readImage({ path: scratchFile("a.png", bytes) }).cause).toMatch(cause);
  });

  test.skipIf(process.platform === "win32")("is not looked for in a folder or a pipe", () => {
    const [folder, pipe] = ["folder.png", "pipe.png"].map((name) => join(scratchFolder(), name));
    mkdirSync(folder);
    execFileSync("mkfifo", [pipe]);
    expect([folder, pipe].map((path) => readImage({ path }).cause)).toEqual([
      "is a folder",
      expect.stringContaining("pipe"),
    ]);
  });
});
