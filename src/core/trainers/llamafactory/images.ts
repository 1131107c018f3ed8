// The trainer scales each image by its own limits, and writes the processor's tokens in the place of each mark.
import type { Json } from "../../../json/value";
import type { Encoded, EncodedImage, Encoder, MeasuredImage, MediaFault } from "../../encode/encoder";
import type { Size } from "../../media/header";
import { IMAGE_TAG } from "../../media/placement";
import { textOf } from "../../media/processor";
import { areaOf } from "../../media/resize";
import { sourceIn } from "../../records/media";
import { refuse } from "../failure";
import type { Sample, Turn } from "./rows";

export interface ImageRules {
  maxPixels: number;
  minPixels: number;
  cropsToPatches: boolean;
  pansAndScans: boolean;
  /** `media_dir`, or else `dataset_dir`. */
  folder?: string;
}

/** The plugins that are followed, each with the placeholder of the processors that it goes with. */
export const PLUGINS: ReadonlyMap<string | undefined, string> = new Map([
  ["qwen2_vl", "<|image_pad|>"],
  ["qwen3_vl", "<|image_pad|>"],
  ["gemma3", "<start_of_image>"],
  ["llava", "<image>"],
  ["llava_next", "<image>"],
  ["intern_vl", "<IMG_CONTEXT>"],
  ["llama4", "<|image|>"],
]);
const QWEN = { leastSide: 28, mostAspect: 200, mendedAspect: 180 };

function resized(given: Size, plugin: string, { maxPixels, minPixels, cropsToPatches }: ImageRules): Size {
  const toArea = (size: Size, area: number): Size => {
    const factor = Math.sqrt(area / areaOf(size));
    return { width: Math.trunc(size.width * factor), height: Math.trunc(size.height * factor) };
  };
  // InternVL's image is then one tile, as a small square is.
  if (plugin === "intern_vl" && !cropsToPatches) return { width: 1, height: 1 };
  const shrunk = areaOf(given) > maxPixels ? toArea(given, maxPixels) : given;
  const size = areaOf(shrunk) < minPixels ? toArea(shrunk, minPixels) : shrunk;
  if (!plugin.startsWith("qwen")) return size;
  const [width, height] = [size.width, size.height].map((side) => Math.max(side, QWEN.leastSide));
  if (width / height > QWEN.mostAspect) return { width: height * QWEN.mendedAspect, height };
  return { width, height: height / width > QWEN.mostAspect ? width * QWEN.mendedAspect : height };
}

/** Encodes a sample that has images. `rowFolder` is that of the row's file. */
export function withImages(
  sample: Sample,
  { plugin, rules, rowFolder }: { plugin?: string; rules: ImageRules; rowFolder?: string },
  { images: measurer, tokenizer }: Encoder,
  encode: (sample: Sample) => Encoded[],
): Encoded[] {
  const { processor, cause } = measurer;
  if (!processor) return refuse(`Tokenloom does not count this row's images: ${cause}.`);
  if (!plugin || PLUGINS.get(plugin) !== processor.placeholder || rules.pansAndScans)
    return refuse("Tokenloom does not count the tokens that LLaMA-Factory gives images with this template and model.");
  const preparation = { ignoresRotation: true, resize: (size: Size) => resized(size, plugin, rules) };
  const outcomes = sample.images.map(({ value, path }) => {
    const image = { kind: "image", source: sourceIn(value), place: { path } } as const;
    const first = measurer.measure(image, rules.folder ?? rowFolder, preparation);
    // A path that is not in the trainer's folder is tried as it stands.
    const second = "code" in first ? measurer.measure(image, ".", preparation) : first;
    return "code" in second ? first : second;
  });
  const [opener, closer] = processor.markers ?? ["", ""];
  const texts = outcomes.map((one) => opener + ("code" in one ? processor.placeholder : textOf(one.pieces)) + closer);
  const expanded = (turns: Turn[], first: number): [Turn[], number] => {
    let next = first;
    const withTokens = (content: Json): Json =>
      typeof content === "string" ? content.replaceAll(IMAGE_TAG, () => texts[next++]) : content;
    return [turns.map((turn) => ({ ...turn, content: withTokens(turn.content) })), next];
  };
  const [prompt, numInPrompt] = expanded(sample.prompt, 0);
  const answers = sample.answers.flatMap((answer) => expanded([answer], numInPrompt)[0]);
  const mediaFaults = outcomes.filter((one): one is MediaFault => "code" in one);
  return encode({ ...sample, prompt, answers }).map((side) => {
    let reached = 0;
    const images = texts.flatMap((text, index): EncodedImage[] => {
      const ids = tokenizer.encode(text.trim());
      const start = indexOfIds(side.ids, ids, reached);
      if (start < 0) return [];
      reached = start + ids.length;
      if ("code" in outcomes[index]) return [];
      const { size, scaled, location, place } = outcomes[index] as MeasuredImage;
      const numTokens = ids.length + (text === text.trim() ? 0 : 2);
      return [{ start, end: reached, numTokens, size, scaled, location, place }];
    });
    return { ...side, images, ...(mediaFaults.length > 0 && { mediaFaults }) };
  });
}

function indexOfIds(all: Uint32Array, part: Uint32Array, from: number): number {
  for (let start = all.indexOf(part[0], from); start >= 0; start = all.indexOf(part[0], start + 1))
    if (part.every((id, index) => all[start + index] === id)) return start;
  return -1;
}
