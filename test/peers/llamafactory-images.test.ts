// Rows with images against the real LLaMA-Factory, which scales them by its own limits and does not turn them.
import { join } from "node:path";
import { plainTemplate, visionModel } from "../core/media/models";
import { A, U } from "../core/records/dialects";
import { scratchFolder } from "../support/files";
import { askPeer } from "./support";
import { compareWithTrainer } from "./trainers/harness";

const folder = scratchFolder();
const images = [
  [640, 480, 1],
  [1920, 1080, 6],
  [20, 20, 1],
  [5, 1500, 1],
  [6200, 20, 1],
  [333, 777, 8],
].map(([width, height, orientation], index) => ({ path: join(folder, `${index}.jpg`), width, height, orientation }));
await askPeer(join(import.meta.dirname, "images/processors.py"), { images, cases: [] }, "vision");

const columns = { messages: "messages", images: "images" };
const tags = { role_tag: "role", content_tag: "content", user_tag: "user", assistant_tag: "assistant" };
const files = {
  "data/dataset_info.json": { pictures: { file_name: "rows.jsonl", formatting: "sharegpt", columns, tags } },
  "data/rows.jsonl": [
    ...images.map((_, index) => ({ messages: [U("<image>What is it?"), A("Teal.")], images: [`${index}.jpg`] })),
    {
      messages: [U("This\n<image>"), A("Teal."), U("<image> and <image>?"), A("Too.")],
      images: ["0.jpg", "2.jpg", "5.jpg"],
    },
  ],
};

const setups = [
  ["qwen2_5_vl", "qwen2_vl", {}],
  ["qwen3_vl", "qwen3_vl", { image_max_pixels: 262144, cutoff_len: 200 }],
  ["llava", "llava", {}],
  ["llava_next", "llava_next", {}],
  ["gemma3", "gemma3", {}],
  ["internvl", "intern_vl", {}],
  ["internvl", "intern_vl", { crop_to_patches: true }],
  ["llama4", "llama4", {}],
].map(([family, template, keys]) => {
  const model = visionModel(family, plainTemplate("<image>"), { isSmall: !/qwen|llava$/.test(family) });
  const config = {
    model_name_or_path: model,
    do_train: true,
    dataset: "pictures",
    media_dir: folder,
    cutoff_len: 8192,
  };
  return { name: `${template} ${JSON.stringify(keys)}`, config: { ...config, template, ...keys }, files };
});

const script = join(import.meta.dirname, "images/llamafactory_images.py");
compareWithTrainer({ trainer: "llamafactory", script, environment: "llamafactory" }, setups);
