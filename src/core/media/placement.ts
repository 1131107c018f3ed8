// Where each image of an example stands, however the row says so.
import { isObject, type Json } from "../../json/value";
import { mediaKindOfPart, sourceIn } from "../records/media";
import type { Completion, Conversation, Media, Message, PlainText } from "../records/record";

export const IMAGE_TAG = "<image>";
export const IMAGE_PART = { type: "image" };
/** The second form is ms-swift's, with the image's source inside. */
const TAGS = /(<image>|<img>[^<>\n]+<\/img>)/;

export type MediaExample = Conversation | Completion | PlainText;

export interface Placement {
  /** With each image as the part that templates read, or in a plain text as the placeholder. */
  example: MediaExample;
  /** In the order of their places. */
  images: Media[];
  /** The tags and parts that wait for an image of a column, and how many the columns have. */
  numWaiting: number;
  numInColumns: number;
  /** Whether nothing marks a place for the columns' images. */
  isUnmarked: boolean;
}

/** Whether an image's source may be a relative path. */
export function mayNameFiles(example: MediaExample): boolean {
  if (example.media)
    return example.media.some(({ source }) => typeof source === "string" && !/^(data|https?):/.test(source));
  return (
    example.kind === "conversation" &&
    example.messages.some(
      ({ role, content }) => role === "user" && typeof content === "string" && content.includes("</img>"),
    )
  );
}

export function mentionsImages(example: MediaExample): boolean {
  if (example.media) return true;
  const has = (text: Json | undefined): boolean => typeof text === "string" && text.includes("<im") && TAGS.test(text);
  if (example.kind !== "conversation") return has(example.kind === "text" ? example.text : example.prompt);
  return example.messages.some(({ content }) =>
    Array.isArray(content) ? content.some((part) => has(isObject(part) ? part.text : part)) : has(content),
  );
}

/** A tag becomes a part in its place. Images with no place at all open the user's first turn, as TRL puts them. */
export function placeImages(example: MediaExample, placeholder: string): Placement {
  const inColumns = (example.media ?? []).filter(({ kind, place }) => kind === "image" && "path" in place);
  const images: Media[] = [];
  let numWaiting = 0;
  let isUnmarked = false;
  /** Whether there is an image for the place. */
  const take = (source: Media["source"], place: Media["place"]): boolean => {
    const image = source === undefined ? inColumns[numWaiting++] : { kind: "image" as const, source, place };
    if (image) images.push(image);
    return image !== undefined;
  };
  /** A tag with no image stays text. */
  const split = (text: string, place: Media["place"]): (string | typeof IMAGE_PART)[] => {
    const pieces = text.split(TAGS);
    const parts = pieces.map((piece, index) =>
      index % 2 === 1 && take(piece === IMAGE_TAG ? undefined : piece.slice(5, -6), place) ? IMAGE_PART : piece,
    );
    return parts.includes(IMAGE_PART) ? parts.filter((part) => part !== "") : [text];
  };
  const placed = (changed: MediaExample): Placement => ({
    example: changed,
    images,
    numWaiting,
    numInColumns: inColumns.length,
    isUnmarked,
  });

  if (example.kind !== "conversation") {
    const key = example.kind === "text" ? "text" : "prompt";
    const own = example.kind === "text" ? example.text : example.prompt;
    const parts = split(own.replaceAll(placeholder, IMAGE_TAG), { path: key });
    if (numWaiting === 0 && images.length === 0 && inColumns.length > 0) {
      isUnmarked = true;
      images.push(...inColumns);
      parts.unshift(...inColumns.map(() => IMAGE_PART));
    }
    const text = parts.map((part) => (typeof part === "string" ? part : placeholder)).join("");
    return placed(images.length > 0 ? { ...example, [key]: text } : example);
  }

  const asPart = (part: string | typeof IMAGE_PART): Json =>
    typeof part === "string" ? { type: "text", text: part } : part;
  const messages = example.messages.map((message, turn): Message => {
    const { content } = message;
    if (typeof content === "string") {
      const parts = split(content, { turn, key: "content" });
      return parts[0] === content ? message : { ...message, content: parts.map(asPart) };
    }
    if (!Array.isArray(content)) return message;
    const parts = content.flatMap((part, index): Json[] => {
      const place = { turn, key: `content[${index}]` };
      if (mediaKindOfPart(part) === "image") {
        take(sourceIn(part), place);
        return [IMAGE_PART];
      }
      const text = isObject(part) ? part.text : part;
      const pieces = typeof text === "string" ? split(text, place) : [];
      return pieces.includes(IMAGE_PART) ? pieces.map(asPart) : [part];
    });
    return { ...message, content: parts };
  });
  const first = messages.findIndex(({ role }) => role === "user");
  if (numWaiting === 0 && images.length === 0 && inColumns.length > 0 && first >= 0) {
    images.push(...inColumns);
    const { content = "" } = messages[first];
    const own = Array.isArray(content) ? content : [asPart(String(content))];
    // A row that spells the model's own placeholder has marked the places itself.
    numWaiting = messages.reduce((sum, message) => sum + countSpelled(message.content, placeholder), 0);
    isUnmarked = numWaiting === 0;
    if (isUnmarked) messages[first] = { ...messages[first], content: [...inColumns.map(() => IMAGE_PART), ...own] };
  }
  return placed({ ...example, messages });
}

function countSpelled(content: Json | undefined, placeholder: string): number {
  if (typeof content === "string") return content.split(placeholder).length - 1;
  if (isObject(content)) return countSpelled(content.text, placeholder);
  return Array.isArray(content) ? content.reduce((sum: number, part) => sum + countSpelled(part, placeholder), 0) : 0;
}
