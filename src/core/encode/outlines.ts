// The shortcut for conversations of plain turns: their text and trained stretches follow from an outline, with no
// rendering. test/core/encode/outlines.test.ts compares it with the plain path.
import type { Conversation } from "../records/record";
import { type Outline, type Place, type PlainTurn, placeOf } from "../templates/outline";
import { STAND_IN } from "../templates/stand-ins";
import { strip } from "../templates/strings";
import type { Tokenizer } from "../tokenizer/tokenizer";
import { type Answer, type Derivation, headerBefore, turnsByMessage } from "./answers";

/** Longer conversations seldom share their roles, and an outline costs more than a rendering. */
export const MAX_OUTLINED_TURNS = 64;
const MAX_NODES = 20_000;
const MAX_EDGE_LENGTH = 8;

export interface MaskedOutline extends Pick<Outline, "texts" | "turns" | "needles"> {
  /** The trained stretches, or where all is trained, none. */
  stretches: { message?: number; start: Place; end: Place }[];
}

export interface RowOutline extends MaskedOutline {
  /** `row` trains all tokens. */
  maskSource: "template" | "derived" | "row" | "trainer" | "unknown";
  /** It holds only for rows of these lengths in tokens. */
  lengths?: { min: number; max: number };
}

export function maskedOutline(
  outline: Omit<MaskedOutline, "stretches">,
  stretches: Answer[],
  moreNeedles: string[],
): MaskedOutline {
  return {
    texts: outline.texts,
    turns: outline.turns,
    needles: [...new Set([...outline.needles, ...moreNeedles])],
    stretches: stretches.map(({ message, start, end }) => ({
      message,
      start: placeOf(outline, start),
      end: placeOf(outline, end),
    })),
  };
}

/** The added tokens in a text, but for white space. */
export function markersIn(text: string, { addedTokens }: Tokenizer): string[] {
  return addedTokens.flatMap(({ content }) => (content.trim() && text.includes(content) ? content : []));
}

/** Whether each content follows a marker or a line that ends in a word, and a marker follows it. */
export function setsContentsApart(before: string[], after: string[], markers: string[]): boolean {
  const opens = (text: string): boolean =>
    /[a-z]\n$/i.test(text) || markers.some((marker) => text.replace(/\n+$/, "").endsWith(marker));
  return before.every(opens) && after.every((text) => markers.some((marker) => text.startsWith(marker)));
}

/** What contents must not hold for `deriveAnswers` to find the same stretches, or nothing if it reads them otherwise. */
export function needlesOfDerivation({
  rendering,
  style,
}: Pick<Derivation, "rendering" | "style">): string[] | undefined {
  const { text, messages } = rendering;
  const turns = turnsByMessage(rendering);
  const needles: string[] = [];
  for (const [index, turn] of turns.entries()) {
    if (messages[index].role !== "assistant") continue;
    if (!style || !turn?.end || (index + 1 < turns.length && !turns[index + 1])) return undefined;
    const header = headerBefore(rendering, style, index);
    if (text.startsWith(header, turn.start)) continue;
    if (index === 0 || messages[index - 1].role === "system") return undefined;
    // The header's rest, such as an opening <think>, may go on in the content.
    const written = text.slice(turn.start, turn.end).split(STAND_IN)[0].trimStart();
    const rest = header.trimStart().startsWith(written) ? header.trimStart().slice(written.length) : "";
    needles.push(...(/^<[^\s<>[\]]*>|^\S/.exec(rest) ?? []));
  }
  return needles;
}

/** Values by a sequence of keys. Each is made when its sequence comes a second time, so that rare ones cost nothing. */
export class SequenceCache<Key, Value> {
  readonly root: SequenceNode<Key, Value> = { numSeen: 0 };
  private numNodes = 0;

  next(node: SequenceNode<Key, Value>, key: Key): SequenceNode<Key, Value> | undefined {
    const known = node.next?.get(key);
    if (known || this.numNodes++ >= MAX_NODES) return known;
    const child = { numSeen: 0 };
    node.next ??= new Map();
    node.next.set(key, child);
    return child;
  }

  valueAt(node: SequenceNode<Key, Value>, make: () => Value | undefined): Value | undefined {
    if (node.numSeen < 2 && ++node.numSeen === 2) node.value = make();
    return node.value;
  }
}

export interface SequenceNode<Key, Value> {
  next?: Map<Key, SequenceNode<Key, Value>>;
  numSeen: number;
  value?: Value;
}

export type MakeOutline = (
  turns: PlainTurn[],
  generationPrompt: boolean,
  numPromptMessages?: number,
) => MaskedOutline | undefined;

export class Outlines {
  private readonly cache = new SequenceCache<string | number, MaskedOutline>();

  constructor(private readonly make: MakeOutline) {}

  fill(conversation: Conversation, generationPrompt: boolean): { text: string; stretches: Answer[] } | undefined {
    const { messages, numPromptMessages } = conversation;
    if (messages.length > MAX_OUTLINED_TURNS || !hasOnlyTurns(conversation)) return undefined;
    const cores: string[] = [];
    let node = this.cache.next(this.cache.root, (numPromptMessages ?? -1) * 2 + Number(generationPrompt));
    for (const message of messages) {
      const { role, content } = message;
      if (!node || typeof content !== "string") return undefined;
      for (const key in message) if (key !== "role" && key !== "content") return undefined;
      const core = strip(content, "both");
      // JavaScript's own trim takes U+FEFF too, and the mask's end any control character.
      const [first, last] = [core.charCodeAt(0), core.charCodeAt(core.length - 1)];
      if (!(first > 32 && last > 32) || first === 0xfeff || last === 0xfeff) return undefined;
      if (content.length - core.length > MAX_EDGE_LENGTH) return undefined;
      node = this.cache.next(
        node,
        core.length === content.length ? role : JSON.stringify(plainTurn(role, content, core)),
      );
      cores.push(core);
    }
    const outline =
      node &&
      this.cache.valueAt(node, () => {
        const turns = messages.map(({ role, content }, index) => plainTurn(role, content as string, cores[index]));
        return this.make(turns, generationPrompt, numPromptMessages);
      });
    if (!outline) return undefined;
    for (const needle of outline.needles)
      for (const { content } of messages) if ((content as string).includes(needle)) return undefined;

    let text = outline.texts[0];
    const added = [0];
    for (const [gap, turn] of outline.turns.entries()) {
      text += cores[turn] + outline.texts[gap + 1];
      added.push(added[gap] + cores[turn].length);
    }
    const stretches = outline.stretches.map(({ message, start, end }) => ({
      message,
      start: start.offset + added[start.numContents],
      end: end.offset + added[end.numContents],
    }));
    return { text, stretches };
  }
}

function hasOnlyTurns(conversation: Conversation): boolean {
  for (const key in conversation) {
    const isKnown = key === "kind" || key === "messages" || key === "numPromptMessages";
    if (!isKnown && conversation[key as keyof Conversation] !== undefined) return false;
  }
  return true;
}

function plainTurn(role: string, content: string, core: string): PlainTurn {
  const start = content.indexOf(core);
  return { role, before: content.slice(0, start), after: content.slice(start + core.length) };
}
