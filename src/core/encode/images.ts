// An example's images: what each becomes, or why that is not known.
import { join } from "node:path";
import { setOption } from "../../contracts/errors";
import { formatCount } from "../../contracts/wording";
import { NO_PIXELS, processorOf } from "../media/families";
import { type MediaExample, mentionsImages, type Placement, placeImages } from "../media/placement";
import type { Processor } from "../media/processor";
import { fetchedName, locateImage, readImage } from "../media/source";
import type { Media } from "../records/record";
import type { Tokenizer } from "../tokenizer/tokenizer";
import type { Encoded, EncodeFailure, ImageMeasurer, ImagePreparation, MeasuredImage, MediaFault } from "./encoder";
import { expandImages } from "./expand";
import type { ImageSettings } from "./spec";

export const TEXT_ONLY = "the model's files name no processor, so it takes only text";
const KIND_NAMES: Record<Media["kind"], string> = { image: "Images", audio: "Sounds", video: "Videos", file: "Files" };

export function notCounted({ kind, place }: Pick<Media, "kind" | "place">, cause: string): MediaFault {
  return {
    code: "media-not-counted",
    severity: "warning",
    message: `${KIND_NAMES[kind]} are not counted: ${cause}.`,
    place,
  };
}

/** What is said of media that nothing has expanded. */
export function uncountedMedia(media: Media[], causeForImages: string | undefined): MediaFault[] {
  const other = media.find(({ kind }) => kind !== "image");
  const image = causeForImages === undefined ? undefined : media.find(({ kind }) => kind === "image");
  return [
    ...(image && causeForImages ? [notCounted(image, causeForImages)] : []),
    ...(other ? [notCounted(other, "Tokenloom knows only the tokens of images")] : []),
  ];
}

export class ImageEncoder implements ImageMeasurer {
  readonly processor?: Processor;
  readonly cause?: string;

  constructor(
    private readonly tokenizer: Tokenizer,
    private readonly settings: ImageSettings,
  ) {
    const { processor: spec = { cause: TEXT_ONLY } } = settings;
    const isAdded = (token: string): boolean => tokenizer.addedTokens.some(({ content }) => content === token);
    const made = "cause" in spec ? spec : processorOf(spec, tokenizer.config.specialTokens, isAdded);
    if ("cause" in made) this.cause = made.cause;
    else this.processor = made;
  }

  /** `encodeText` knows nothing of images. It is told when spans are needed. */
  encode(
    example: MediaExample,
    encodeText: (placed: MediaExample, needsSpans: boolean) => Encoded | EncodeFailure,
    wantsSpans = false,
  ): Encoded | EncodeFailure {
    const { processor } = this;
    const placement = processor && mentionsImages(example) ? placeImages(example, processor.placeholder) : undefined;
    const plain = encodeText(placement?.example ?? example, Boolean(placement?.images.length));
    if ("problem" in plain || !(placement || example.media)) return plain;
    const faults = uncountedMedia(example.media ?? [], this.cause);
    const encoded = placement ? this.expanded(plain, placement, faults, wantsSpans) : plain;
    return faults.length > 0 ? { ...encoded, mediaFaults: faults } : encoded;
  }

  measure({ source, place }: Media, folder = ".", preparation: ImagePreparation = {}): MeasuredImage | MediaFault {
    if (!this.processor || source === undefined)
      return notCounted({ kind: "image", place }, this.cause ?? "it has no source");
    const { mediaDir = folder, fetchedFolder } = this.settings;
    const given = locateImage(source, mediaDir);
    const isOnWeb = "address" in given && /^https?:/i.test(given.address);
    const location = isOnWeb && fetchedFolder ? { path: join(fetchedFolder, fetchedName(given.address)) } : given;
    if ("address" in location) {
      const fix = isOnWeb ? "Have them fetched." : "Download the images, and give their paths in the rows.";
      const action = isOnWeb ? setOption("fetchImages", true) : undefined;
      return {
        ...notCounted({ kind: "image", place }, "they are at remote addresses, which are not fetched"),
        fix,
        action,
      };
    }
    const header = readImage(location);
    if (isOnWeb && "cause" in header && !header.isForeign) {
      const cause = header.cause === "does not exist" ? "could not be fetched" : header.cause;
      return { code: "image-unreadable", severity: "error", message: `The image at an address ${cause}.`, place };
    }
    const name =
      "path" in location ? ` ${location.path.length > 300 ? `${location.path.slice(0, 300)}…` : location.path}` : "";
    if ("cause" in header) {
      if (header.isForeign) return notCounted({ kind: "image", place }, `one ${header.cause}`);
      const fault = {
        code: "image-unreadable",
        severity: "error",
        message: `The image${name} ${header.cause}.`,
        place,
      } as const;
      const cause = `An image ${header.cause.replace(/\d+ × \d+/, "too many")}.`;
      if (header.cause !== "does not exist") return { ...fault, cause };
      const fix = "Name the folder at which relative paths start, or mend the path.";
      return { ...fault, cause, fix, action: setOption("mediaDir") };
    }
    const { width, height } = header;
    const size = preparation.ignoresRotation && header.isTurned ? { width: height, height: width } : { width, height };
    const prepared = preparation.resize?.(size) ?? size;
    const expansion = prepared.width * prepared.height > 0 ? this.processor.expand(prepared) : NO_PIXELS;
    if (!("cause" in expansion)) return { ...expansion, size, location, place };
    const cause = `The processor refuses ${expansion.cause}.`;
    const message = `${cause} The image${name} has ${size.width} × ${size.height} pixels.`;
    return {
      code: "image-unreadable",
      severity: "error",
      message,
      cause,
      place,
      fix: "Crop or pad the image, or drop the row.",
    };
  }

  private expanded(plain: Encoded, placement: Placement, faults: MediaFault[], wantsSpans: boolean): Encoded {
    const { tokenizer } = this;
    const processor = this.processor as Processor;
    const { example, images } = placement;
    const starts: number[] = [];
    const { placeholder } = processor;
    for (
      let at = plain.text.indexOf(placeholder);
      at >= 0;
      at = plain.text.indexOf(placeholder, at + placeholder.length)
    )
      starts.push(at);
    const mismatch = mismatchOf(placement, starts.length);
    if (mismatch) faults.push(mismatch);
    const measured = images.flatMap((image, index) => {
      const outcome = this.measure(image, example.mediaFolder);
      if ("code" in outcome) faults.push(outcome);
      return "code" in outcome || index >= starts.length ? [] : { ...outcome, at: starts[index] };
    });
    if (measured.length === 0) return plain;
    const encoded = expandImages(plain, measured, { tokenizer, processor, wantsSpans });
    if (!encoded) faults.push(notCounted(images[0], "this tokenizer's tokens cannot be aligned with the text"));
    return encoded ?? plain;
  }
}

function mismatchOf(placement: Placement, numWritten: number): MediaFault | undefined {
  const { example, images, numWaiting, numInColumns, isUnmarked } = placement;
  const place = images[0]?.place ?? example.media?.[0]?.place;
  const fault = (severity: MediaFault["severity"], message: string): MediaFault => ({
    code: "image-count-differs",
    severity,
    message,
    place,
  });
  if (!isUnmarked && numWaiting !== numInColumns) {
    const message = `The row marks ${formatCount(numWaiting, "place")} for an image, and has ${formatCount(numInColumns, "image")} to fill them.`;
    // With no image at all, a tag may be the text's own.
    return fault(example.media || numWritten > 0 ? "error" : "warning", message);
  }
  if (numWritten !== images.length)
    return fault(
      "error",
      `The row has ${formatCount(images.length, "image")}, and its text has ${formatCount(numWritten, "placeholder")}.`,
    );
  const message = "No tag or part marks where the images stand. They were counted before the prompt, as TRL puts them.";
  return isUnmarked ? fault("warning", message) : undefined;
}
