// What a template left out of a conversation. It runs on every row, so it searches the text, and renders again only
// where the search leaves a doubt.

import { tryParseJson } from "../../json/cell";
import { parseJson } from "../../json/parse";
import { stringifyJson } from "../../json/stringify";
import { entriesOf, isObject, type Json, type JsonObject, keysOf, objectOf } from "../../json/value";
import { functionOf } from "../records/calls";
import { contentText } from "../records/content";
import type { Conversation, Example, Message } from "../records/record";
import { attempt } from "../templates/errors";
import { strip } from "../templates/strings";
import { type Piece, partType, piecesOf } from "./pieces";
import { findText, textsIn, textsOfTool } from "./text-search";

export interface Loss {
  kind: Piece["kind"] | "tool" | "document";
  /** A place in the record, such as `messages[1].content` or `tools[0]`. */
  path: string;
  /** For what a turn holds: the turn, and the rest of `path`. */
  place?: { turn: number; key: string };
  /** What is missing. For a `part`, such as an image, its type. */
  text: string;
  isWhole: boolean;
}

const THINK_TAG = /<\/?think>/;
/** Templates move the system prompt about. One of this length is not found by chance, so it may stand anywhere. */
const DISTINCTIVE_LENGTH = 24;
const MAX_REMEMBERED = 256;

/** Audits the renderings of one template. */
export class ContentAudit {
  private readonly writtenParts = new Map<string, boolean>();
  /** For tools that rows share: a stretch of a rendering that holds all of them, or "". */
  private readonly writtenTools = new WeakMap<JsonObject[], string>();

  /** `render` throws `TemplateError`. */
  constructor(private readonly render: (conversation: Conversation) => string) {}

  /** `text` is the conversation's rendering. */
  lostContent(conversation: Conversation, text: string): Loss[] {
    const { messages, tools, documents } = conversation;
    const lost: Loss[] = [];
    if (tools) this.addLostTools(tools, text, lost);
    if (documents) addLostItems("document", documents, text, lost);
    const pieces = piecesOf(messages);
    const search = new OrderedSearch(text);
    const missing = pieces.map((piece) =>
      piece.kind === "part" ? this.missingPart(piece, conversation) : search.missing(piece, messages[piece.turn]),
    );
    // A short text may have matched another turn's words, as a tool's "8C" does in the answer that repeats it.
    const absent = search.isOutOfOrder ? this.absentWhenMarked(conversation) : undefined;
    for (let index = 0; index < pieces.length; index++) {
      const { kind, turn, key } = pieces[index];
      const gap = absent?.[index] ? { text: wholeText(pieces[index]), isWhole: true } : missing[index];
      if (!gap) continue;
      const path = `messages[${turn}].${key}`;
      // The arguments of a lost call are lost with it.
      if (lost.at(-1)?.path === path) lost[lost.length - 1].text += ` ${gap.text}`;
      else lost.push({ kind, path, place: { turn, key }, ...gap });
    }
    return lost;
  }

  private addLostTools(tools: JsonObject[], text: string, lost: Loss[]): void {
    const known = this.writtenTools.get(tools);
    if (known && text.includes(known)) return;
    const end = addLostItems("tool", tools, text, lost);
    if (known !== undefined || !Object.isFrozen(tools)) return;
    const [name = ""] = textsOfTool(functionOf(tools[0] ?? {}) ?? tools[0] ?? {});
    const stretch = text.slice(text.indexOf(name), end);
    const lostFromIt: Loss[] = [];
    addLostItems("tool", tools, stretch, lostFromIt);
    this.writtenTools.set(tools, lostFromIt.length === 0 ? stretch : "");
  }

  /** A part with no text is written if the rendering differs without it. */
  private missingPart({ turn, value }: Piece, conversation: Conversation): Gap | undefined {
    const { messages, variables } = conversation;
    const isWritten =
      (messages[turn].role === "user" && !variables ? this.writesUserPart(value as JsonObject) : undefined) ??
      attempt(() => this.render(conversation)) !==
        attempt(() => this.render({ ...conversation, messages: messages.with(turn, without(messages[turn], value)) }));
    return isWritten ? undefined : { text: partType(value) ?? "", isWhole: true };
  }

  /** Asked once for each form of part, since a dataset of images has one in every row. */
  private writesUserPart(part: JsonObject): boolean | undefined {
    const form = `${partType(part)} ${keysOf(part)}`;
    if (!this.writtenParts.has(form) && this.writtenParts.size < MAX_REMEMBERED) {
      const question = { type: "text", text: "Qzquestion" };
      const [withPart, plain] = [[part, question], [question]].map((content) =>
        attempt(() => this.render({ kind: "conversation", messages: [{ role: "user", content }] })),
      );
      if (withPart !== undefined && plain !== undefined) this.writtenParts.set(form, withPart !== plain);
    }
    return this.writtenParts.get(form);
  }

  /** Renders a copy with a word of its own in each piece, and says for each piece whether that word is absent. */
  private absentWhenMarked(conversation: Conversation): boolean[] | undefined {
    const messages = parseJson(stringifyJson(conversation.messages)) as Message[];
    const isMarked = piecesOf(messages).map((piece, index) => {
      const value = marked(piece, `qz${index}zq`);
      if (value !== undefined) Object.assign(piece.holder, { [piece.name]: value });
      return value !== undefined;
    });
    const text = attempt(() => this.render({ ...conversation, messages }));
    const written = new Set(text?.match(/qz\d+zq/g));
    return text === undefined ? undefined : isMarked.map((is, index) => is && !written.has(`qz${index}zq`));
  }
}

type Gap = Pick<Loss, "text" | "isWhole">;

/** Looks for each piece after the one before it. */
class OrderedSearch {
  isOutOfOrder = false;
  private offset = 0;

  constructor(private readonly text: string) {}

  missing(piece: Piece, message: Message): Gap | undefined {
    const { kind, value } = piece;
    if (typeof value === "string") {
      const whole = strip(value, "both");
      if (message.role === "system" && whole.length >= DISTINCTIVE_LENGTH && this.text.includes(whole))
        return undefined;
      const start = this.text.indexOf(whole, this.offset);
      if (start >= 0) {
        // A name may follow its arguments, and some templates write a turn's text after the results of its calls.
        if (kind !== "call" && !(kind === "text" && message.tool_calls)) this.offset = start + whole.length;
        return undefined;
      }
    }
    const parts = partsOf(piece);
    const from = this.offset;
    const lost = parts.filter((part) => {
      let end = findText(this.text, part, this.offset);
      if (end < 0 && from < this.offset) end = findText(this.text, part, from);
      this.offset = Math.max(this.offset, end);
      if (end >= 0) return false;
      const isEarlier = from > 0 && findText(this.text, part, 0) >= 0;
      this.isOutOfOrder ||= isEarlier;
      return !isEarlier;
    });
    if (lost.length === 0) return undefined;
    return { text: lost.join("\n"), isWhole: lost.length === parts.length };
  }
}

/** The texts that a template may write apart: reasoning and its answer, or the keys and strings of a structure. */
function partsOf({ kind, value }: Piece): string[] {
  if (typeof value !== "string") return textsIn(value, kind !== "reasoning");
  const parsed = kind === "arguments" ? tryParseJson(value) : undefined;
  return isObject(parsed) ? textsIn(parsed, true) : textsIn(value.split(THINK_TAG), false);
}

function wholeText({ value }: Piece): string {
  return typeof value === "string" ? strip(value, "both") : stringifyJson(value);
}

function marked({ kind, value }: Piece, word: string): Json | undefined {
  if (kind === "part") return undefined;
  if (isObject(value)) return objectOf([...entriesOf(value), [word, word]]);
  // Templates look at the tag that a text ends in.
  if (typeof value !== "string" || />\s*$/.test(value.slice(-16))) return undefined;
  return kind === "arguments" ? undefined : value + word;
}

function without(message: Message, part: Json): Message {
  return { ...message, content: (message.content as Json[]).filter((other) => other !== part) };
}

/** Gives where the last text that was found ends. */
function addLostItems(kind: "tool" | "document", items: JsonObject[], text: string, lost: Loss[]): number {
  let offset = 0;
  const isLost = (part: string): boolean => {
    let end = findText(text, part, offset);
    if (end < 0) end = findText(text, part, 0);
    else offset = end;
    return end < 0;
  };
  for (const [index, item] of items.entries()) {
    const parts = kind === "tool" ? textsOfTool(functionOf(item) ?? item) : textsIn(item, false);
    const missing = parts.filter(isLost);
    if (missing.length === 0) continue;
    lost.push({ kind, path: `${kind}s[${index}]`, text: missing.join("\n"), isWhole: missing[0] === parts[0] });
  }
  return offset;
}

/** The first turn of this role, from `start` on, that holds something of which the template wrote nothing. */
export function turnRenderedEmpty(
  { messages }: Conversation,
  lost: Loss[],
  role: string,
  start = 0,
): number | undefined {
  const numLost = new Map<number, number>();
  for (const { place, kind, isWhole } of lost)
    if (place && isWhole && kind !== "arguments") numLost.set(place.turn, (numLost.get(place.turn) ?? 0) + 1);
  const numHeld = (turn: number): number =>
    piecesOf([messages[turn]]).filter(({ kind }) => kind !== "arguments").length;
  return [...numLost].find(
    ([turn, count]) => turn >= start && messages[turn].role === role && count === numHeld(turn),
  )?.[0];
}

/** What was lost, in words that are the same for all rows that lose the same kinds of thing. */
export function namesOfLosses(example: Example, lost: Loss[] = []): string[] {
  return example.kind === "conversation" ? [...new Set(lost.map((loss) => nameOf(loss, example)))] : [];
}

function nameOf({ kind, place, text, isWhole }: Loss, { messages }: Conversation): string {
  if (!place) return kind === "document" ? "the documents" : isWhole ? "the tools" : "part of a tool's definition";
  if (kind === "part") return `a part of type ${JSON.stringify(text.slice(0, 40))}`;
  if (kind === "call" || kind === "arguments") return kind === "call" ? "a tool call" : "a call's arguments";
  const message = messages[place.turn];
  if (kind === "reasoning" || (!isWhole && contentText(message).includes("</think>"))) return "reasoning";
  const article = message.role === "system" ? "the" : message.role === "assistant" ? "an" : "a";
  return `${isWhole && place.key === "content" ? "" : "part of "}${article} ${message.role} turn`;
}
