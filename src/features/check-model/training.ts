// What training gave the model before each answer, and how it ended the answer.
import type { Position } from "../../contracts/problem";
import type { Encoded, Encoder, TrainerOutcome } from "../../core/encode/encoder";
import { firstDifference } from "../../core/encode/traits";
import { contentText } from "../../core/records/content";
import { type Conversation, examplesOf } from "../../core/records/record";
import type { Shape } from "../../core/records/shape";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import type { RecordRow } from "../../pass/row";
import { type ModelFiles, type Prompt, promptOfText } from "./exported";
import { ANSWER, ONE_TURN, PROBES } from "./probes";

export interface TrainedPrompt extends Prompt {
  /** Trained tokens between the prompt and the answer's own words. A runtime may write them for the model. */
  opening?: number[];
  /** The tokens after the answer's words. */
  closing?: number[];
}

/** A conversation up to an answer, with training's prompt for it. */
export interface Case {
  name: string;
  at?: Position;
  conversation: Conversation;
  prompt: TrainedPrompt;
  /** A row's answer. */
  answer?: string;
  /** It shows something that training may not have used. */
  isOptional?: boolean;
}

/** A row that cannot be compared. */
export interface Skipped {
  at: Position;
  reason: string;
}

export const isMarker = ({ addedTokens }: Tokenizer, id: number): boolean =>
  addedTokens.some((token) => token.id === id && /\S/.test(token.content));

const answered = (conversation: Conversation): Conversation => ({
  ...conversation,
  messages: [...conversation.messages, { role: "assistant", content: ANSWER }],
});

/** The tokens `[start, end)` that spell the last `answer` in a sequence. */
function tokensOfAnswer(ids: Uint32Array, answer: string, tokenizer: Tokenizer): [number, number] | undefined {
  const pieces = Array.from(ids, tokenizer.tokenBytes);
  const at = answer ? Buffer.concat(pieces).lastIndexOf(answer) : -1;
  if (at < 0) return undefined;
  let length = 0;
  const ends = pieces.map((piece) => (length += piece.length));
  return [ends.findIndex((end) => end > at), ends.findIndex((end) => end >= at + Buffer.byteLength(answer)) + 1];
}

export class Training {
  /** `own` is the exported model, where nothing else is known of its training. */
  constructor(
    readonly encoder: Encoder,
    private readonly own?: ModelFiles,
  ) {}

  get tokenizer(): Tokenizer {
    return this.encoder.tokenizer;
  }

  /** Nothing for a conversation that training refuses. */
  promptOf(conversation: Conversation): TrainedPrompt | undefined {
    const { trainer } = this.encoder;
    return trainer
      ? this.cut(trainer.encodeConversation(answered(conversation)), conversation, ANSWER)
      : this.rendered(conversation);
  }

  probes(): Case[] {
    return PROBES.flatMap(({ name, conversation, sign }) => {
      const prompt = this.promptOf(conversation);
      return prompt?.text.includes(sign ?? "") ? [{ name, conversation, prompt, isOptional: sign !== undefined }] : [];
    });
  }

  /** Up to the row's last answer. */
  caseOf({ at, value, record }: RecordRow, shape: Shape): Case | Skipped {
    const [whole] = examplesOf(record);
    if (whole.kind !== "conversation") return { at, reason: "It is no conversation, so no template applies." };
    if (whole.media?.length) return { at, reason: "It holds media." };
    const { messages } = whole;
    const last = whole.isPromptOnly ? messages.length : messages.findLastIndex(({ role }) => role === "assistant");
    if (last < 1) return { at, reason: "It has no prompt with an answer." };
    const conversation = { ...whole, messages: messages.slice(0, last) };
    const answer = messages[last] ? contentText(messages[last]).trim() : "";
    const outcome = this.encoder.trainer?.encodeRow({ value, record, shape });
    const prompt = outcome ? this.cut(outcome, conversation, answer) : this.rendered(conversation);
    if (prompt) return { name: "row", at, conversation, prompt, answer };
    const failure = outcome ?? this.encoder.render(conversation, { generationPrompt: true });
    return { at, reason: "problem" in failure ? failure.problem.message : "Training makes no prompt of it." };
  }

  /** What the model writes after an answer. Where a template writes nothing there, the next turn's start stands for it. */
  ending(rows: Case[]): number[] | undefined {
    const { encoder, tokenizer } = this;
    if (encoder.trainer)
      return rows.find(({ prompt }) => prompt.closing)?.prompt.closing ?? this.promptOf(ONE_TURN)?.closing;
    const exchange = answered(ONE_TURN);
    const endings = [exchange, { ...exchange, messages: [...exchange.messages, ...ONE_TURN.messages] }].flatMap(
      (conversation) => {
        const rendered = encoder.render(conversation);
        const after = "text" in rendered ? rendered.text.split(ANSWER)[1] : undefined;
        return after === undefined ? [] : [[...tokenizer.encode(after.split(contentText(ONE_TURN.messages[0]))[0])]];
      },
    );
    return endings.find((ids) => tokenizer.decode(ids).trim()) ?? endings[0];
  }

  private rendered(conversation: Conversation): Prompt | undefined {
    const rendered = this.encoder.render(conversation, { generationPrompt: true });
    if ("problem" in rendered) return undefined;
    return this.own
      ? promptOfText(rendered.text, this.own)
      : { text: rendered.text, ids: [...this.tokenizer.encode(rendered.text)] };
  }

  /** A trainer has no prompt of its own, only whole sequences. Its prompt is what comes before the trained answer. */
  private cut(outcome: TrainerOutcome, conversation: Conversation, answer: string): TrainedPrompt | undefined {
    const whole: Encoded | undefined = "sides" in outcome ? outcome.sides[0] : undefined;
    if (!whole) return undefined;
    const { ids, mask } = whole;
    const [start, end] = tokensOfAnswer(ids, answer, this.tokenizer) ?? [];
    const lastTrained = start ?? mask?.lastIndexOf(1) ?? -1;
    const trainedFrom = mask && lastTrained > 0 ? mask.lastIndexOf(0, lastTrained - 1) + 1 : 0;
    const plain = this.rendered(conversation)?.ids;
    const fits =
      plain && firstDifference(plain, ids) < 0 && plain.length >= trainedFrom && plain.length <= (start ?? ids.length);
    // Where the prompt is trained too, the mask does not show its end.
    const length = fits ? plain.length : trainedFrom > 2 ? trainedFrom : start;
    if (!length) return undefined;
    const prompt = ids.subarray(0, length);
    return {
      ids: [...prompt],
      text: this.tokenizer.decode(prompt),
      opening: [...ids.subarray(length, start ?? ids.length)],
      closing: end === undefined ? undefined : [...ids.subarray(end)],
    };
  }
}
