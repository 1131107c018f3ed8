// The ids of rows with images, against transformers' processors.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { renderJob } from "../../src/contracts/render";
import { MODELS, plainTemplate, visionModel } from "../core/media/models";
import { A, U } from "../core/records/dialects";
import { jsonl, scratchFile, scratchFolder } from "../support/files";
import { runJobHere } from "../support/job";
import { askPeer } from "./support";

const script = (name) => join(import.meta.dirname, name);
const shipped = [
  ...(await askPeer(script("templates/shipped.py"), "trl", "training")),
  ...(await askPeer(script("templates/shipped.py"), "axolotl", "axolotl")),
];
const TEMPLATES = { qwen2_vl: "qwen2_vl", qwen3_vl: "qwen3_5_think", mistral3: "mistral_medium_3_5" };
function templateOf(family) {
  const path = shipped.find((one) => basename(one, ".jinja") === (TEMPLATES[family] ?? family));
  return family === "internvl" ? plainTemplate("<IMG_CONTEXT>\\n") : readFileSync(path, "utf8");
}

let state = 18;
function random(limit) {
  state = (state * 48271) % 2147483647;
  return state % limit;
}
const pick = (items) => items[random(items.length)];
const SIZES = [
  () => [1 + random(700), 1 + random(700)],
  () => [4 + random(90), 4 + random(90)],
  // Slivers, ties in rounding to cells, and whole ratios, at which grids tie.
  () => [1 + random(5), 100 + random(900)],
  () => [0, 1].map(() => pick([14, 16]) * (2 * random(14) + 1)),
  () => ((unit) => [unit * (1 + random(5)), unit * (1 + random(5))])(pick([28, 32, 56, 84, 112])),
];
const folder = scratchFolder();
const imageOf = ([width, height], index) => {
  const format = ["jpg", "png", "webp", "tiff", "gif", "bmp", "jpg"][index % 7];
  const orientation = /gif|bmp/.test(format) ? 1 : pick([1, 1, 3, 5, 6, 8]);
  return { path: join(folder, `${width}x${height}-${index}.${format}`), width, height, orientation };
};
const seeded = Array.from({ length: 200 }, (_, index) => {
  const size = SIZES[index % SIZES.length]();
  return imageOf(random(2) ? size : size.toReversed(), index);
});
const photos = [
  [640, 480],
  [1920, 1080],
  [64, 64],
].map(imageOf);

/** Most rows have one image. Some have two in a turn and a third in the next, and one has none. */
function rowsOf(images) {
  const part = ({ path }) => ({ type: "image", path });
  const text = (words) => ({ type: "text", text: words });
  const rows = [[U([text("No image?")]), A([text("None.")])]];
  for (let index = 0; index < images.length; ) {
    const [first, second, third] = images.slice(index, index + (index % 10 === 4 ? 3 : 1));
    const row = [U([part(first), text("What is it?"), ...(second ? [part(second)] : [])]), A([text("Teal.")])];
    rows.push(third ? [...row, U([text("And this?\n"), part(third)]), A([text("Too.")])] : row);
    index += third ? 3 : second ? 2 : 1;
  }
  return rows;
}

const smol = await askPeer(script("images/download.py"), "HuggingFaceTB/SmolVLM-256M-Instruct");
const cases = [
  ...Object.keys(MODELS).flatMap((family) => [
    {
      name: `${family}, on seeded sizes`,
      model: visionModel(family, templateOf(family), { isSmall: true }),
      rows: rowsOf(seeded),
    },
    {
      name: `${family}, with its checkpoints' settings`,
      model: visionModel(family, templateOf(family)),
      rows: rowsOf(photos),
    },
  ]),
  { name: "the files of SmolVLM-256M", model: smol, rows: rowsOf([...photos, ...seeded.slice(0, 7)]) },
];
const theirs = await askPeer(script("images/processors.py"), { images: [...seeded, ...photos], cases }, "vision");

test.each(cases.map((one, index) => [one.name, one, theirs[index]]))("%s", async (_, { model, rows }, expected) => {
  const data = scratchFile("rows.jsonl", jsonl(rows.map((messages) => ({ messages }))));
  const { lines, result } = await runJobHere(renderJob, { data, tokenizer: model });
  const refused = new Set(result.problems.filter(({ code }) => code === "image-unreadable").map(({ at }) => at.row));
  const numRefused = expected.filter(({ error }) => error).length;
  expect(numRefused, expected.find(({ error }) => error)?.error).toBeLessThan(rows.length / 4);
  for (const [index, { ids, error }] of expected.entries()) {
    const name = `${JSON.stringify(rows[index]).match(/\d+x\d+-\d+\.\w+/g)} ${error ?? ""}`;
    expect.soft(refused.has(index + 1), name).toBe(error !== undefined);
    if (ids)
      expect
        .soft(
          lines[index].input_ids.join() === ids.join(),
          `${name}: ${lines[index].input_ids.length} for ${ids.length}`,
        )
        .toBe(true);
  }
});
