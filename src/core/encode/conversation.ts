// Encodes conversations with one template.

import { Repeated } from "../../json/repeated";
import { stringifyJson } from "../../json/stringify";
import type { JsonObject } from "../../json/value";
import { contentText, partText } from "../records/content";
import type { Conversation, Message } from "../records/record";
import { withField } from "../records/rewrite";
import { type ChatRendering, renderChat } from "../templates/chat";
import { Outliner } from "../templates/outline";
import type { Template } from "../templates/template";
import type { Tokenizer } from "../tokenizer/tokenizer";
import { type Answer, deriveAnswers, markedAnswers } from "./answers";
import { ContentAudit, type Loss } from "./audit";
import { Deferred } from "./deferred";
import type { Encoded, EncodeOptions, MaskSource, TrainOn } from "./encoder";
import { type Leak, leakedValues } from "./leaks";
import { maskOf, tokensOf } from "./mask";
import { type MakeOutline, maskedOutline, needlesOfDerivation, Outlines } from "./outlines";
import { ANSWER, asParts, type Render, type TurnStyle, takesParts, turnStyleOf } from "./style";
import { trainedText, untrainedText } from "./trained-text";

const PARTS_JOINED = "Text parts were joined into one string, which is what the template takes.";
/** Rows can have endless different variables. */
const MAX_REMEMBERED = 256;

function isTextParts({ content }: Message): boolean {
  return Array.isArray(content) && content.length > 0 && content.every((part) => partText(part) !== undefined);
}

interface Written {
  text: string;
  /** What is trained or, where all is by default, what is not. Absent if it cannot be told. */
  stretches: Answer[] | undefined;
  mends: string[];
  lost: Loss[];
}

/** Its methods throw `TemplateError`. */
export class ConversationEncoder {
  private readonly styles = new Map<string, TurnStyle | undefined>();
  private readonly partsTaken = new Map<string, boolean>();
  private readonly contentAudit = new ContentAudit((conversation) => this.renderAsGiven(conversation).text);
  private readonly tools = new Repeated<JsonObject[]>();
  private readonly endTokens: string[];
  private readonly outlines?: Outlines;
  private outliner?: Outliner;
  readonly maskSource: MaskSource;

  constructor(
    private readonly template: Template,
    private readonly tokenizer: Tokenizer,
    private readonly variables: JsonObject,
    private readonly trainOn: TrainOn,
    usesOutlines: boolean,
    /** Whether a string becomes one text part for a template that writes only parts, as trainers of vision models do. */
    private readonly wrapsStrings = false,
  ) {
    if (usesOutlines) this.outlines = new Outlines(this.outline);
    this.maskSource = trainOn === "all" ? "row" : template.hasGenerationBlocks ? "template" : "derived";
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
    const generationPrompt = Boolean(options.generationPrompt || given.isPromptOnly);
    const {
      text,
      stretches,
      mends = [],
      lost = [],
    }: Partial<Written> & { text: string } = this.outlines?.fill(given, generationPrompt) ??
    this.written(given, generationPrompt);
    const isAll = this.trainOn === "all" && !given.isPromptOnly;
    const tokenize = (): Encoded => this.tokenized(given, { text, stretches, mends, lost }, isAll, options.spans);
    if (!options.defer) return tokenize();
    const trained = !isAll ? stretches : stretches?.length === 0 ? [{ start: 0, end: text.length }] : undefined;
    return new Deferred(text, mends, lost, trained, tokenize);
  }

  private tokenized(given: Conversation, written: Written, isAll: boolean, wantsSpans?: boolean): Encoded {
    const { text, stretches, mends, lost } = written;
    const { ids, spans } =
      wantsSpans || stretches?.length
        ? this.tokenizer.encodeWithSpans(text, !wantsSpans)
        : { ids: this.tokenizer.encode(text), spans: undefined };
    const tokens = stretches?.length ? spans && tokensOf(stretches, spans) : stretches;
    const encoded: Encoded = { text, ids, maskSource: "unknown", mends };
    if (lost.length > 0) encoded.lost = lost;
    if (wantsSpans) encoded.spans = spans;
    if (!tokens) return encoded;
    encoded.mask = maskOf(ids.length, tokens, isAll ? 0 : 1);
    encoded.maskSource = given.isPromptOnly ? "row" : this.maskSource;
    if (!isAll) encoded.trainedTurns = tokens;
    return encoded;
  }

  /** For plain turns with these roles, if the template treats all contents alike. */
  readonly outline: MakeOutline = (turns, generationPrompt, numPromptMessages) => {
    if (this.wrapsStrings && this.styleFor({ kind: "conversation", messages: [] })?.needsParts) return undefined;
    this.outliner ??= new Outliner(this.template, this.variables);
    const outline = this.outliner.outline(turns, generationPrompt);
    if (!outline || outline.texts.slice(1, -1).some((text) => text.trim() === "")) return undefined;
    const { rendering } = outline;
    const conversation = { ...outline.conversation, numPromptMessages };
    const needles =
      this.maskSource === "derived" ? needlesOfDerivation({ rendering, style: this.styleFor(conversation) }) : [];
    const stretches = needles && this.stretchesIn(conversation, conversation, rendering, generationPrompt);
    return stretches && maskedOutline(outline, stretches, needles);
  };

  private written(given: Conversation, generationPrompt: boolean): Written {
    const joined = this.withPartsJoined(given);
    const wrapped = this.withStringsWrapped(joined);
    const conversation = wrapped.tools ? { ...wrapped, tools: this.tools.shared(wrapped.tools) } : wrapped;
    const rendering = this.renderAsGiven(conversation, generationPrompt);
    return {
      text: rendering.text,
      stretches: this.stretchesIn(given, conversation, rendering, generationPrompt),
      mends: joined === given ? [] : [PARTS_JOINED],
      lost: this.contentAudit.lostContent(conversation, rendering.text),
    };
  }

  /** What parts say of their loss is gone once they are joined, so the turns are read as given. */
  private stretchesIn(
    given: Conversation,
    mended: Conversation,
    rendering: ChatRendering,
    generationPrompt: boolean,
  ): Answer[] | undefined {
    if (this.trainOn === "all" && !given.isPromptOnly) return untrainedText(given, rendering);
    const answers = given.isPromptOnly ? [] : this.answersIn(mended, rendering, generationPrompt);
    return answers && trainedText(answers, given, rendering, this.trainOn, this.endTokens);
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
    return this.withStringsWrapped(this.withPartsJoined(conversation));
  }

  private withStringsWrapped(conversation: Conversation): Conversation {
    if (!this.wrapsStrings || !this.styleFor(conversation)?.needsParts) return conversation;
    const messages = conversation.messages.map((message) =>
      typeof message.content === "string" ? asParts(message) : message,
    );
    return { ...conversation, messages };
  }

  private withPartsJoined(conversation: Conversation): Conversation {
    const needsJoining = (message: Message): boolean =>
      isTextParts(message) &&
      !remembered(this.partsTaken, message.role + settingsOf(conversation), () =>
        takesParts(this.renderAsGiven, conversation, message.role),
      );
    if (!conversation.messages.some(needsJoining)) return conversation;
    const messages = conversation.messages.map((message) =>
      needsJoining(message) ? withField(message, "content", contentText(message)) : message,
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
