// A row's images in their places among its turns.
import { dirname } from "node:path";
import type { ShownImage } from "../../contracts/preview";
import type { Encoded } from "../../core/encode/encoder";
import { IMAGE_PART, IMAGE_TAG, mentionsImages, placeImages } from "../../core/media/placement";
import { locateImage } from "../../core/media/source";
import type { Example } from "../../core/records/record";
import type { Json } from "../../json/value";
import { imageShower } from "../../pass/shown-image";

export interface ExampleWithImages {
  example: Example;
  /** Gives the next image for a part that stands for one. */
  imageFor(part: Json): ShownImage | undefined;
  /** Those of a plain text, which has no parts. */
  loose: ShownImage[];
}

export type ImagePlacer = (example: Example, side: number) => ExampleWithImages;

export function imagePlacer(file: string, mediaDir?: string, sides?: Encoded[]): ImagePlacer {
  const show = imageShower([dirname(file), mediaDir]);
  return (given, side) => {
    if (given.kind === "tokenized" || !mentionsImages(given))
      return { example: given, imageFor: () => undefined, loose: [] };
    const { example, images } = placeImages(given, IMAGE_TAG);
    const counted = [...(sides?.[side]?.images ?? [])];
    const shown = images.map(({ source = "", place }) => {
      const encoded = JSON.stringify(counted[0]?.place) === JSON.stringify(place) ? counted.shift() : undefined;
      return show(encoded?.location ?? locateImage(source, mediaDir ?? dirname(file)), encoded);
    });
    return example.kind === "conversation"
      ? { example, imageFor: (part) => (part === IMAGE_PART ? shown.shift() : undefined), loose: [] }
      : { example: given, imageFor: () => undefined, loose: shown };
  };
}
