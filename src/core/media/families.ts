// Each family's expansion of a placeholder, as its processor in transformers 5.27 makes it.
import type { Size } from "./header";
import { countIn, type Piece, type Processor, type ProcessorSpec, SettingError, sizeIn } from "./processor";
import {
  areaOf,
  bestCanvas,
  gridsOf,
  leastScalingGrid,
  nearestGrid,
  toCells,
  toLongestSide,
  toWholeTiles,
  withinArea,
  withinSides,
  withoutPadding,
} from "./resize";

/** `tokens` are the tokenizer's named ones, such as `boi_token`. Throws `SettingError`. */
type Family = (spec: ProcessorSpec, tokens: Record<string, string>) => Processor;

const MOST_TILES = 1024;
export const NO_PIXELS = { cause: "an image so thin that a side has no pixel left after scaling" };
const run = (token: string, count: number): Piece => ({ token, count });
const times = <Item>(count: number, make: (index: number) => Item[]): Item[] =>
  Array.from({ length: count }, (_, index) => make(index)).flat();

function namedToken(tokens: Record<string, string>, name: string): string {
  if (tokens[name] === undefined) throw new SettingError(`the tokenizer names no "${name}"`);
  return tokens[name];
}

function textIn(settings: Record<string, unknown>, key: string, fallback: string): string {
  return typeof settings[key] === "string" ? settings[key] : fallback;
}

function tileCountIn(settings: Record<string, unknown>, key: string, fallback: number): number {
  const count = countIn(settings, key, fallback);
  if (count > MOST_TILES) throw new SettingError(`"${key}" is above ${MOST_TILES}`);
  return count;
}

const qwen: Family = ({ image }, tokens) => {
  const placeholder = tokens.image_token ?? "<|image_pad|>";
  const cell = countIn(image, "patch_size", 14) * countIn(image, "merge_size", 2);
  const bound = (key: string, edge: string, fallback: number): number =>
    image[key] ? countIn(image, key) : countIn(image.size, edge, image.size ? undefined : fallback);
  const least = bound("min_pixels", "shortest_edge", 56 * 56);
  const most = bound("max_pixels", "longest_edge", 28 * 28 * 1280);
  const resizes = image.do_resize !== false;
  const count = (size: Size, maxPixels: number): number => areaOf(withinArea(size, cell, least, maxPixels)) / cell ** 2;
  const others = [256, 512, 1024, 2048, 4096].map((cells) => cells * cell ** 2).filter((pixels) => pixels >= least);
  return {
    placeholder,
    markers: [tokens.vision_start_token ?? "<|vision_start|>", tokens.vision_end_token ?? "<|vision_end|>"],
    limit: resizes ? { key: "max_pixels", value: most, others, count } : undefined,
    expand(size) {
      const { width, height } = size;
      if (!resizes && (width % cell || height % cell)) return { cause: `sides that are no multiples of ${cell}` };
      if (resizes && Math.max(width, height) / Math.min(width, height) > 200)
        return { cause: "an image with one side more than 200 times the other" };
      const scaled = resizes ? withinArea(size, cell, least, most) : size;
      return { scaled, pieces: [run(placeholder, areaOf(scaled) / cell ** 2)] };
    },
  };
};

/** The processor turns pan and scan off, whatever the files say. */
const gemma3 =
  (placeholderName: string): Family =>
  ({ own, image }, tokens) => {
    const [begin, soft, end] = ["boi_token", "image_token", "eoi_token"].map((name) => namedToken(tokens, name));
    const pieces = [`\n\n${begin}`, run(soft, countIn(own, "image_seq_length", 256)), `${end}\n\n`];
    const scaled = sizeIn(image, "size", placeholderName === "boi_token" ? 896 : 768);
    return { placeholder: tokens[placeholderName], expand: () => ({ scaled, pieces }) };
  };

const gemma4: Family = ({ image }, tokens) => {
  const [begin, placeholder, end] = ["boi_token", "image_token", "eoi_token"].map((name) => namedToken(tokens, name));
  const cell = countIn(image, "patch_size", 16) * countIn(image, "pooling_kernel_size", 3);
  const value = countIn(image, "max_soft_tokens", 280);
  const count = (size: Size, most: number): number => areaOf(toCells(size, cell, most)) / cell ** 2;
  return {
    placeholder,
    limit: { key: "max_soft_tokens", value, others: [70, 140, 280, 560], count },
    expand: (size) => ({
      scaled: toCells(size, cell, value),
      pieces: [begin, run(placeholder, count(size, value)), end],
    }),
  };
};

const idefics3: Family = ({ name, own, image }, given) => {
  const tokens = name === "SmolVLMProcessor" ? given : {};
  const placeholder = tokens.image_token ?? "<image>";
  const around = tokens.fake_image_token ?? "<fake_token_around_image>";
  const tile = countIn(image.max_image_size, "longest_edge", 364);
  const longest = countIn(image.size, "longest_edge", image.size ? undefined : 4 * 364);
  const patches = run(placeholder, countIn(own, "image_seq_len", 169));
  const whole = [around + (tokens.global_image_token ?? "<global-img>"), patches, around];
  return {
    placeholder,
    expand(size) {
      if (image.do_image_splitting === false) return { scaled: { width: tile, height: tile }, pieces: whole };
      const scaled = toWholeTiles(image.do_resize === false ? size : toLongestSide(size, longest), tile);
      if (areaOf(scaled) === 0) return NO_PIXELS;
      if (areaOf(scaled) === tile ** 2) return { scaled, pieces: whole };
      const tiles = times(scaled.height / tile, (row): Piece[] => [
        ...times(scaled.width / tile, (column) => [`${around}<row_${row + 1}_col_${column + 1}>`, patches]),
        "\n",
      ]);
      return { scaled, pieces: [...tiles, "\n", ...whole] };
    },
  };
};

function llavaSettings({ own }: ProcessorSpec, tokens: Record<string, string>): [string, number, number] {
  const numExtra = countIn(own, "num_additional_image_tokens", 0, 0);
  return [
    tokens.image_token ?? textIn(own, "image_token", "<image>"),
    countIn(own, "patch_size"),
    numExtra - Number(own.vision_feature_select_strategy === "default"),
  ];
}

const llava: Family = (spec, tokens) => {
  const [placeholder, patch, numExtra] = llavaSettings(spec, tokens);
  const { image } = spec;
  const crops = image.do_center_crop ?? !/^Siglip/.test(String(image.image_processor_type));
  const scaled = sizeIn(image, crops ? "crop_size" : "size", 224);
  const count = Math.floor(scaled.width / patch) * Math.floor(scaled.height / patch) + numExtra;
  return { placeholder, expand: () => ({ scaled, pieces: [run(placeholder, count)] }) };
};

const llavaNext: Family = (spec, tokens) => {
  const [placeholder, patch, numExtra] = llavaSettings(spec, tokens);
  const tile = sizeIn(spec.image, "crop_size", 224);
  const points = spec.image.image_grid_pinpoints;
  if (!Array.isArray(points) || points.length === 0) throw new SettingError('"image_grid_pinpoints" is not set');
  const canvases = points.map((point) => ({ height: countIn(point, "0"), width: countIn(point, "1") }));
  const base = { width: Math.floor(tile.width / patch), height: Math.floor(tile.height / patch) };
  return {
    placeholder,
    expand(size) {
      const scaled = bestCanvas(size, canvases);
      const kept = withoutPadding(size, {
        width: base.width * Math.floor(scaled.width / tile.width),
        height: base.height * Math.floor(scaled.height / tile.height),
      });
      // Each row of patches ends in a token of its own.
      return { scaled, pieces: [run(placeholder, areaOf(kept) + kept.height + areaOf(base) + numExtra)] };
    },
  };
};

const internVl: Family = ({ own, image }, tokens) => {
  const [begin, placeholder, end] = ["start", "context", "end"].map((name) =>
    namedToken(tokens, `${name}_image_token`),
  );
  const tile = sizeIn(image, "size", 384);
  const grids = gridsOf(tileCountIn(image, "min_patches", 1), tileCountIn(image, "max_patches", 12));
  if (grids.length === 0) throw new SettingError('"min_patches" is above "max_patches"');
  const perTile = countIn(own, "image_seq_length", 256);
  return {
    placeholder,
    expand(size) {
      const grid = nearestGrid(size, grids, tile);
      const numTiles = areaOf(grid) === 1 ? 1 : areaOf(grid) + 1;
      const scaled = { width: grid.width * tile.width, height: grid.height * tile.height };
      return { scaled, pieces: [begin, run(placeholder, numTiles * perTile), end] };
    },
  };
};

const pixtral: Family = ({ own, image }) => {
  const placeholder = textIn(own, "image_token", "[IMG]");
  const [rowEnd, end] = [textIn(own, "image_break_token", "[IMG_BREAK]"), textIn(own, "image_end_token", "[IMG_END]")];
  const cell = countIn(own, "patch_size", 16) * countIn(own, "spatial_merge_size", 1);
  const value = countIn(image.size, "longest_edge", image.size ? undefined : 1024);
  const scale = (size: Size, longest: number): Size => withinSides(size, cell, { width: longest, height: longest });
  return {
    placeholder,
    limit: {
      key: "longest_edge",
      value,
      others: [512, 768, 1024],
      count: (size, longest) => (scale(size, longest).width / cell + 1) * (scale(size, longest).height / cell),
    },
    expand(size) {
      const scaled = scale(size, value);
      if (areaOf(scaled) === 0) return NO_PIXELS;
      const numRows = scaled.height / cell;
      const row = run(placeholder, scaled.width / cell);
      return { scaled, pieces: times(numRows, (index) => [row, index < numRows - 1 ? rowEnd : end]) };
    },
  };
};

const llama4: Family = ({ own, image }) => {
  const tile = sizeIn(image, "size", 336).height;
  const grids = gridsOf(1, tileCountIn(image, "max_patches", 16));
  const shuffle = Math.max(Math.round(1 / Number(own.pixel_shuffle_ratio ?? 0.5) ** 2), 1);
  const patches = run("<|patch|>", Math.floor(Math.floor(tile / countIn(own, "patch_size", 14)) ** 2 / shuffle));
  return {
    placeholder: textIn(own, "image_token", "<|image|>"),
    expand(size) {
      const grid = leastScalingGrid(size, grids, tile, image.resize_to_max_canvas === true);
      const tiles = times(areaOf(grid) > 1 ? areaOf(grid) : 0, (index) => [
        patches,
        (index + 1) % grid.width === 0 ? "<|tile_y_separator|>" : "<|tile_x_separator|>",
      ]);
      const scaled = { width: grid.width * tile, height: grid.height * tile };
      return { scaled, pieces: ["<|image_start|>", ...tiles, "<|image|>", patches, "<|image_end|>"] };
    },
  };
};

/** By transformers' class. `modelTypes` are those for which `AutoProcessor` takes it. */
export const FAMILIES: ReadonlyMap<string, { family: Family; modelTypes: RegExp; needsNoFiles?: true }> = new Map([
  ["Qwen2VLProcessor", { family: qwen, modelTypes: /^qwen2_vl$/ }],
  ["Qwen2_5_VLProcessor", { family: qwen, modelTypes: /^qwen2_5_vl$/ }],
  ["Qwen3VLProcessor", { family: qwen, modelTypes: /^qwen3_(vl|5)(_moe)?$/ }],
  ["Gemma3Processor", { family: gemma3("boi_token"), modelTypes: /^gemma3$/, needsNoFiles: true }],
  ["Gemma3nProcessor", { family: gemma3("image_token"), modelTypes: /^gemma3n$/, needsNoFiles: true }],
  ["Gemma4Processor", { family: gemma4, modelTypes: /^gemma4$/ }],
  ["Idefics3Processor", { family: idefics3, modelTypes: /^idefics3$/ }],
  ["SmolVLMProcessor", { family: idefics3, modelTypes: /^smolvlm$/ }],
  ["LlavaProcessor", { family: llava, modelTypes: /^llava$/ }],
  ["LlavaNextProcessor", { family: llavaNext, modelTypes: /^llava_next$/ }],
  ["InternVLProcessor", { family: internVl, modelTypes: /^internvl$/ }],
  ["PixtralProcessor", { family: pixtral, modelTypes: /^(pixtral|mistral3)$/ }],
  ["Llama4Processor", { family: llama4, modelTypes: /^llama4$/ }],
]);

/** The processor, or why its images cannot be counted. `isAdded` says whether a text is one added token. */
export function processorOf(
  spec: ProcessorSpec,
  tokens: Record<string, string>,
  isAdded: (token: string) => boolean,
): Processor | { cause: string } {
  const known = FAMILIES.get(spec.name);
  if (!known) return { cause: `Tokenloom does not know the model's processor, ${spec.name}` };
  try {
    const processor = known.family(spec, tokens);
    const sample = processor.expand({ width: 896, height: 896 });
    const runs =
      "pieces" in sample ? sample.pieces.flatMap((piece) => (typeof piece === "string" ? [] : piece.token)) : [];
    const missing = [processor.placeholder, ...runs].find((token) => !isAdded(token));
    return missing === undefined ? processor : { cause: `the tokenizer has no token ${missing}` };
  } catch (error) {
    if (error instanceof SettingError) return { cause: `in the processor's settings, ${error.message}` };
    throw error;
  }
}
