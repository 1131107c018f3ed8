// An image as a view gets it. A view loads nothing itself, and is sent no file from outside the data's folder.

import { readFileSync, realpathSync, statSync } from "node:fs";
import type { ShownImage } from "../contracts/preview";
import type { EncodedImage } from "../core/encode/encoder";
import { type ImageLocation, readImage } from "../core/media/source";
import { isWithin } from "../io/outputs/files";

/** For all the images of one reply. */
const ROOM_IN_BYTES = 24 << 20;

/** `folders` are the data file's and the folder of media. */
export function imageShower(
  folders: (string | undefined)[],
): (location: ImageLocation, encoded?: EncodedImage) => ShownImage {
  let room = ROOM_IN_BYTES;
  return (location, encoded) => {
    const name = "path" in location ? location.path : "address" in location ? location.address : undefined;
    const counted = encoded && { scaled: encoded.scaled, numTokens: encoded.numTokens };
    if ("address" in location) return { name, note: "Not fetched" };
    const header = readImage(location);
    if ("cause" in header) return { name, note: `The image ${header.cause}` };
    const shown = { name, size: { width: header.width, height: header.height }, ...counted };
    if (header.format === "tiff") return { ...shown, note: "A TIFF cannot be shown" };
    if ("path" in location && !folders.some((folder) => folder !== undefined && isInside(location.path, folder)))
      return { ...shown, note: "Not shown: it is outside the folder of media" };
    const length = "path" in location ? statSync(location.path).size : location.bytes.length;
    if (length > room) return { ...shown, note: "Too large to show" };
    room -= length;
    const bytes = "path" in location ? readFileSync(location.path) : location.bytes;
    return { ...shown, dataUrl: `data:image/${header.format};base64,${bytes.toString("base64")}` };
  };
}

/** Wherever links lead. */
function isInside(file: string, folder: string): boolean {
  try {
    return isWithin(realpathSync(folder), realpathSync(file));
  } catch {
    return false;
  }
}
