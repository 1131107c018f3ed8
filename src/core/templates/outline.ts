// What a template writes around the contents of plain turns. It is found once for each sequence of roles, and then
// stands in for rendering.
import type { JsonObject } from "../../json/value";
import type { Conversation } from "../records/record";
import { type ChatRendering, renderChat } from "./chat";
import { TemplateError } from "./errors";
import { STAND_IN, StandInWatcher, standIn, TAG } from "./stand-ins";
import type { Template } from "./template";

/** A turn that has only a role and a text. The white space at the text's ends counts as part of the outline. */
export interface PlainTurn {
  role: string;
  before: string;
  after: string;
}

export interface Outline {
  /** The text before the first content, between each two, and after the last. */
  texts: string[];
  /** Whose content stands in each gap. */
  turns: number[];
  /** It holds only for contents that have none of these in them. */
  needles: string[];
  /** With a stand-in for each content. */
  conversation: Conversation;
  rendering: ChatRendering;
}

/** A place in a rendering: past this many contents, and this much of the text around them. */
export interface Place {
  numContents: number;
  offset: number;
}

export class Outliner {
  private readonly watcher = new StandInWatcher();
  private readonly watched: Template;

  constructor(
    template: Template,
    private readonly variables: JsonObject,
  ) {
    this.watched = template.watchedBy(this.watcher);
  }

  /** Nothing unless each content is written once, unchanged, and decides nothing else. */
  outline(plainTurns: PlainTurn[], generationPrompt: boolean): Outline | undefined {
    const conversation = withStandIns(plainTurns);
    let rendering: ChatRendering | undefined;
    let needles: string[] | undefined;
    try {
      needles = this.watcher.needlesOf(() => {
        rendering = renderChat(this.watched, conversation, { generationPrompt, variables: this.variables });
      });
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
    }
    if (!rendering || !needles || rendering.generated.some(({ text }) => text !== undefined)) return undefined;
    const found = textsAround(rendering.text, conversation, needles);
    return found && { ...found, conversation, rendering };
  }
}

export function withStandIns(turns: PlainTurn[]): Conversation {
  const messages = turns.map(({ role, before, after }, index) => ({ role, content: before + standIn(index) + after }));
  return { kind: "conversation", messages };
}

/** `text` is what was made of the stand-ins of `conversation`. Nothing unless each is there once, unchanged. */
export function textsAround(
  text: string,
  { messages }: Conversation,
  needles: string[],
): Pick<Outline, "texts" | "turns" | "needles"> | undefined {
  const parts = text.split(STAND_IN);
  const texts = parts.filter((_, index) => index % 2 === 0);
  const turns = parts.filter((_, index) => index % 2 === 1).map(Number);
  const isEachOnce = turns.length === messages.length && new Set(turns).size === turns.length;
  const isSpoiled = texts.some((part) => part.toLowerCase().includes(TAG));
  const holdsNeedle = needles.some((needle) => messages.some(({ content }) => String(content).includes(needle)));
  return isEachOnce && !isSpoiled && !holdsNeedle ? { texts, turns, needles } : undefined;
}

/** `offset` is in the outline's own rendering, outside its stand-ins. */
export function placeOf({ texts, turns }: Pick<Outline, "texts" | "turns">, offset: number): Place {
  let [numContents, end, skipped] = [0, texts[0].length, 0];
  for (; offset > end; numContents++) {
    const { length } = standIn(turns[numContents]);
    skipped += length;
    end += length + texts[numContents + 1].length;
  }
  return { numContents, offset: offset - skipped };
}
