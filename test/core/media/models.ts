// A folder for each family of vision models: a small real tokenizer with the family's tokens added, and its settings.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { packagedTokenizer, scratchFile, scratchFolder } from "../../support/files";

const square = (side) => ({ height: side, width: side });
const grid = (side) =>
  [
    [1, 2],
    [2, 1],
    [2, 2],
    [3, 1],
    [1, 3],
  ].map((point) => point.map((count) => count * side));
const QWEN = {
  type: "Qwen2VLImageProcessor",
  tokens: ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"],
};
const GEMMA_3 = { boi_token: "<start_of_image>", eoi_token: "<end_of_image>", image_token: "<image_soft_token>" };
const SOUND = { boa_token: "<start_of_audio>", eoa_token: "<end_of_audio>", audio_token: "<audio_soft_token>" };
const IDEFICS = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>", "<row_1_col_1>"];
const LLAVA = { patch_size: 14, num_additional_image_tokens: 1, vision_feature_select_strategy: "default" };
const PIXTRAL = { type: "PixtralImageProcessor", tokens: ["[IMG]", "[IMG_BREAK]", "[IMG_END]", "[INST]", "[/INST]"] };
const SIGLIP = { type: "SiglipImageProcessor", image: { size: square(768) }, small: { size: square(32) } };

/** `own` and `image` are as in the checkpoints. `small` and `smallOwn` make the real processor quick. */
export const MODELS = {
  qwen2_vl: {
    ...QWEN,
    name: "Qwen2VLProcessor",
    image: { min_pixels: 3136, max_pixels: 12845056 },
    small: { max_pixels: 50176 },
  },
  qwen2_5_vl: {
    ...QWEN,
    name: "Qwen2_5_VLProcessor",
    image: { min_pixels: 3136, max_pixels: 12845056 },
    small: { max_pixels: 200704 },
  },
  qwen3_vl: {
    ...QWEN,
    name: "Qwen3VLProcessor",
    image: { patch_size: 16, size: { shortest_edge: 65536, longest_edge: 16777216 } },
    small: { size: { shortest_edge: 16384, longest_edge: 131072 } },
  },
  gemma3: {
    name: "Gemma3Processor",
    type: "Gemma3ImageProcessor",
    named: GEMMA_3,
    image: { size: square(896) },
    small: { size: square(32), do_pan_and_scan: true },
    smallOwn: { image_seq_length: 16 },
  },
  gemma3n: {
    ...SIGLIP,
    name: "Gemma3nProcessor",
    named: { ...GEMMA_3, ...SOUND },
    sound: "Gemma3nAudioFeatureExtractor",
  },
  gemma4: {
    name: "Gemma4Processor",
    type: "Gemma4ImageProcessor",
    named: { boi_token: "<|image>", eoi_token: "<image|>", image_token: "<|image|>", ...SOUND },
    sound: "Gemma4AudioFeatureExtractor",
    small: { patch_size: 4, max_soft_tokens: 70 },
  },
  idefics3: {
    name: "Idefics3Processor",
    type: "Idefics3ImageProcessor",
    tokens: IDEFICS,
    small: { size: { longest_edge: 150 }, max_image_size: { longest_edge: 36 } },
    smallOwn: { image_seq_len: 3 },
  },
  smolvlm: {
    name: "SmolVLMProcessor",
    type: "SmolVLMImageProcessor",
    tokens: IDEFICS,
    own: { image_seq_len: 64 },
    image: { size: { longest_edge: 2048 }, max_image_size: { longest_edge: 512 } },
    small: { size: { longest_edge: 128 }, max_image_size: { longest_edge: 32 } },
    smallOwn: { image_seq_len: 4 },
  },
  llava: {
    name: "LlavaProcessor",
    type: "CLIPImageProcessor",
    tokens: ["<image>"],
    own: LLAVA,
    image: { size: { shortest_edge: 336 }, crop_size: square(336) },
    small: { size: { shortest_edge: 42 }, crop_size: square(42) },
  },
  llava_next: {
    name: "LlavaNextProcessor",
    type: "LlavaNextImageProcessor",
    tokens: ["<image>"],
    own: LLAVA,
    image: { size: { shortest_edge: 336 }, crop_size: square(336), image_grid_pinpoints: grid(336) },
    small: { size: { shortest_edge: 112 }, crop_size: square(112), image_grid_pinpoints: grid(112) },
  },
  internvl: {
    name: "InternVLProcessor",
    type: "GotOcr2ImageProcessor",
    named: {
      start_image_token: "<img>",
      end_image_token: "</img>",
      context_image_token: "<IMG_CONTEXT>",
      video_token: "<video>",
    },
    image: { size: square(448) },
    small: { size: square(64) },
    smallOwn: { image_seq_length: 4 },
  },
  pixtral: { ...PIXTRAL, name: "PixtralProcessor", small: { size: { longest_edge: 256 } } },
  mistral3: {
    ...PIXTRAL,
    name: "PixtralProcessor",
    own: { patch_size: 14, spatial_merge_size: 2 },
    image: { size: { longest_edge: 1540 } },
    small: { size: { longest_edge: 300 } },
  },
  llama4: {
    name: "Llama4Processor",
    type: "Llama4ImageProcessor",
    tokens: ["image", "image_start", "image_end", "patch", "tile_x_separator", "tile_y_separator"].map(
      (name) => `<|${name}|>`,
    ),
    small: { size: square(84) },
  },
};

/** A template of the plainest kind, which writes `placeholder` for an image. */
export const plainTemplate = (placeholder) =>
  `{{ bos_token }}{% for m in messages %}{{ m.role }}:{% if m.content is string %}{{ m.content }}{% else %}{% for part in m.content %}{{ '${placeholder}' if part.type == 'image' else part.text }}{% endfor %}{% endif %}{{ eos_token }}{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}`;

const base = JSON.parse(readFileSync(join(packagedTokenizer("llama2"), "tokenizer.json"), "utf8"));

export function visionModel(family, template, { isSmall = false } = {}) {
  const { name, type, tokens = [], named = {}, own, image, small, smallOwn, sound } = MODELS[family];
  const folder = scratchFolder();
  const write = (file, value) => scratchFile(file, JSON.stringify(value), folder);
  const first = Object.keys(base.model.vocab).length;
  const added = [...tokens, ...Object.values(named)].map((content, index) => ({
    ...base.added_tokens[0],
    id: first + index,
    content,
    normalized: false,
  }));
  write("tokenizer.json", { ...base, added_tokens: [...base.added_tokens, ...added] });
  const specials = { bos_token: "<s>", eos_token: "</s>", pad_token: "<unk>", extra_special_tokens: named };
  write("tokenizer_config.json", { tokenizer_class: "PreTrainedTokenizerFast", ...specials });
  write("processor_config.json", { processor_class: name, ...own, ...(isSmall && smallOwn) });
  const quick = { do_normalize: false, do_rescale: false, feature_extractor_type: sound };
  write("preprocessor_config.json", { image_processor_type: type, ...quick, ...image, ...(isSmall && small) });
  write("config.json", { model_type: family });
  scratchFile("chat_template.jinja", template, folder);
  return folder;
}

export function pngChunk(name, data) {
  const body = Buffer.concat([Buffer.from(name), data]);
  const chunk = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length, 0);
  chunk.writeUInt32BE(crc32(body), chunk.length - 4);
  return chunk;
}

/** A PNG with a true header, and the pixels of one row. */
export function png(width, height) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const chunks = [
    ["IHDR", header],
    ["IDAT", deflateSync(Buffer.alloc(64))],
    ["IEND", Buffer.alloc(0)],
  ];
  return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks.map(([name, data]) => pngChunk(name, data))]);
}
