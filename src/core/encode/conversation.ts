// Encodes conversations with one template.
import { stringifyJson } from "../../json/stringify";
import { entriesOf, type JsonObject, objectOf } from "../../json/value";
import { contentText, partText } from "../records/content";
import type { Conversation, Message } from "../records/record";
import { type ChatRendering, renderChat } from "../templates/chat";
import type { Template } from "../templates/template";
import type { Tokenizer } from "../tokenizer/tokenizer";
import { type Answer, deriveAnswers, markedAnswers } from "./answers";
import { ContentAudit } from "./audit";
import type { Encoded, EncodeOptions, TrainOn } from "./encoder";
import { type Leak, leakedValues } from "./leaks";
import { maskOf, tokensOf } from "./mask";
import { ANSWER, type Render, type TurnStyle, takesParts, turnStyleOf } from "./style";
import { trainedText, untrainedText } from "./trained-text";

const PARTS_JOINED = "Text parts were joined into one string, which is what the template takes.";
/** Rows can have endless different variables. */
const MAX_REMEMBERED = 256;

function isTextParts({ content }: Message): boolean {
  return Array.isArray(content) && content.length > 0 && content.every((part) => partText(part) !== undefined);
}

/** Its methods throw `TemplateError`. */
export class ConversationEncoder {
  private readonly styles = new Map<string, TurnStyle | undefined>();
  private readonly partsTaken = new Map<string, boolean>();
  private readonly contentAudit = new ContentAudit((conversation) => this.renderAsGiven(conversation).text);
  private readonly endTokens: string[];

  constructor(
    private readonly template: Template,
    private readonly tokenizer: Tokenizer,
    private readonly variables: JsonObject,
    private readonly trainOn: TrainOn,
  ) {
    const { bos_token: bos, eos_token: eos } = tokenizer.config.specialTokens;
    this.endTokens = tokenizer.addedTokens
      .filter(({ content, special }) => special && (content !== bos || content === eos))
      .map(({ content }) => content)
      .sort((a, b) => b.length - a.length);
  }

  private readonly renderAsGiven: Render = (conversation, generationPrompt) =>
    renderChat(this.template, conversation, { generationPrompt, variables: this.variables });

  render(conversation: Conversation, generationPrompt?: boolean): string {
    return this.renderAsGiven(this.mended(conversation), generationPrompt || conversation.isPromptOnly).text;
  }

  encode(given: Conversation, options: EncodeOptions): Encoded {
    const { spans: wantsSpans } = options;
    const generationPrompt = Boolean(options.generationPrompt || given.isPromptOnly);
    const conversation = this.mended(given);
    const mends = conversation === given ? [] : [PARTS_JOINED];
    const rendering = this.renderAsGiven(conversation, generationPrompt);
    const { text } = rendering;
    const isAll = this.trainOn === "all" && !given.isPromptOnly;
    const answers = isAll || given.isPromptOnly ? [] : this.answersIn(conversation, rendering, generationPrompt);
    // What parts say of their loss is gone once they are joined, so the turns are read as given.
    const stretches = isAll
      ? untrainedText(given, rendering)
      : answers && trainedText(answers, given, rendering, this.trainOn, this.endTokens);
    const { ids, spans } =
      wantsSpans || stretches?.length
        ? this.tokenizer.encodeWithSpans(text)
        : { ids: this.tokenizer.encode(text), spans: undefined };
    const tokens = stretches?.length ? spans && tokensOf(stretches, spans) : stretches;
    const encoded: Encoded = { text, ids, maskSource: "unknown", mends };
    const lost = this.contentAudit.lostContent(conversation, text);
    if (lost.length > 0) encoded.lost = lost;
    if (wantsSpans) encoded.spans = spans;
    if (!tokens) return encoded;
    encoded.mask = maskOf(ids.length, tokens, isAll ? 0 : 1);
    encoded.maskSource =
      isAll || given.isPromptOnly ? "row" : this.template.hasGenerationBlocks ? "template" : "derived";
    if (!isAll) encoded.trainedTurns = tokens;
    return encoded;
  }

  leaks(given: Conversation): Leak[] {
    const conversation = this.mended(given);
    const render = (verbatim: boolean): string =>
      renderChat(this.template, conversation, { variables: this.variables, verbatim }).text;
    return leakedValues(conversation, render);
  }

  endOfTurn(): { id: number; content: string } | undefined {
    const plain: Conversation = { kind: "conversation", messages: [] };
    const { exchange } = this.styleFor(plain) ?? this.styleFor({ ...plain, tools: [] }) ?? {};
    if (!exchange) return undefined;
    const rendering = this.renderAsGiven(exchange);
    const start = rendering.text.indexOf(ANSWER) + ANSWER.length;
    const closer = rendering.text.slice(start, this.derive(exchange, rendering, false)?.at(-1)?.end);
    const id = this.tokenizer.encode(closer).findLast((candidate) => this.addedToken(candidate)?.content.trim());
    const token = id === undefined ? undefined : this.addedToken(id);
    return token && { id: token.id, content: token.content };
  }

  private addedToken(id: number): { id: number; content: string } | undefined {
    return this.tokenizer.addedTokens.find((token) => token.id === id);
  }

  private answersIn(
    conversation: Conversation,
    rendering: ChatRendering,
    generationPrompt: boolean,
  ): Answer[] | undefined {
    return this.template.hasGenerationBlocks
      ? markedAnswers(rendering)
      : this.derive(conversation, rendering, generationPrompt);
  }

  private derive(
    conversation: Conversation,
    rendering: ChatRendering,
    generationPrompt: boolean,
  ): Answer[] | undefined {
    const { renderAsGiven: render, endTokens } = this;
    return deriveAnswers({
      conversation,
      rendering,
      generationPrompt,
      render,
      endTokens,
      style: this.styleFor(conversation),
    });
  }

  private styleFor(like: Conversation): TurnStyle | undefined {
    return remembered(this.styles, settingsOf(like), () =>
      turnStyleOf(this.renderAsGiven, like, this.template.mentions("add_generation_prompt")),
    );
  }

  private mended(conversation: Conversation): Conversation {
    const needsJoining = (message: Message): boolean =>
      isTextParts(message) &&
      !remembered(this.partsTaken, message.role + settingsOf(conversation), () =>
        takesParts(this.renderAsGiven, conversation, message.role),
      );
    if (!conversation.messages.some(needsJoining)) return conversation;
    const messages = conversation.messages.map((message) =>
      needsJoining(message)
        ? (objectOf([...entriesOf(message), ["content", contentText(message)]]) as Message)
        : message,
    );
    return { ...conversation, messages };
  }
}

function settingsOf({ tools, variables }: Conversation): string {
  return (tools ? "+" : "") + (variables ? stringifyJson(variables) : "");
}

function remembered<Result>(cache: Map<string, Result>, key: string, compute: () => Result): Result {
  if (!cache.has(key)) {
    if (cache.size >= MAX_REMEMBERED) cache.clear();
    cache.set(key, compute());
  }
  return cache.get(key) as Result;
}
