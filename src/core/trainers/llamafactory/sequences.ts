// A sample's ids and labels: think blocks, the mask, and the cut that prompt and answer share.

import type { Encoded, EncodeOptions, TokenRange } from "../../encode/encoder";
import { IGNORED_LABEL } from "../../records/record";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash } from "../failure";
import { joinPieces, type Piece, sequenceOf } from "../sequence";
import { type Sample, type Turn, textOf } from "./rows";
import { isReasoning, type Slot, type SlotTemplate } from "./template";
import { between, type TextTurn, TurnEncoder } from "./turns";

export interface Rules {
  cutoff: number;
  trainOnPrompt: boolean;
  maskHistory: boolean;
  /** Null keeps the thoughts that rows have, and masks the empty ones that are added. */
  enableThinking: boolean | null;
  preserveThinking: boolean;
}

const EOS: Slot = { special: "eos_token" };

const lengthOf = (pieces: Piece[]): number => pieces.reduce((sum, { ids }) => sum + ids.length, 0);
const withText = ({ role, content, path }: Turn): TextTurn => ({ role, path, content: textOf(content, path) });

/** How many tokens of a prompt and of its answer fit. One that needs less than half of the room stays whole. */
export function shareRoom(prompt: number, answer: number, room: number): [prompt: number, answer: number] {
  let kept = answer;
  if (answer * 2 >= room)
    kept = Math.min(answer, prompt * 2 < room ? room - prompt : Math.trunc(room * (answer / (prompt + answer))));
  return [Math.min(prompt, room - kept), kept];
}

/** The ranges in order, without the empty ones, and with neighbours joined. */
function joined(ranges: TokenRange[]): TokenRange[] {
  const all: TokenRange[] = [];
  for (const { start, end } of ranges.filter((range) => range.start < range.end).sort((a, b) => a.start - b.start)) {
    if (all.at(-1)?.end === start) all[all.length - 1].end = end;
    else all.push({ start, end });
  }
  return all;
}

export class SampleEncoder {
  private readonly turns: TurnEncoder;

  constructor(
    private readonly template: SlotTemplate,
    private readonly rules: Rules,
    tokenizer: Tokenizer,
    now: Date,
  ) {
    this.turns = new TurnEncoder(template, tokenizer, now);
  }

  private withoutThoughts(turn: TextTurn): TextTurn {
    if (!isReasoning(this.template)) return turn;
    const { content } = turn;
    let [kept, from] = ["", 0];
    for (let found = between(content, this.template.thoughtWords); found; ) {
      kept += content.slice(from, found.start);
      from = found.end;
      found = between(content, this.template.thoughtWords, from);
    }
    return { ...turn, content: (kept + content.slice(from)).replace(/^\n+/, "") };
  }

  /** An answer with no thought gets an empty one, which is trained only if thinking is on. */
  private addEmptyThought({ content }: TextTurn, prompt: Piece[], answer: Piece[], options: EncodeOptions): void {
    const { thoughtWords, className } = this.template;
    if (!isReasoning(this.template) || thoughtWords.some((word) => content.includes(word.trim()))) return;
    const text = className === "Glm47ReasoningTemplate" ? thoughtWords[1] : thoughtWords.join("");
    if (this.rules.enableThinking) answer.unshift(this.turns.constant(text, options));
    else prompt.push(this.turns.constant(text, options));
  }

  supervised(sample: Sample, options: EncodeOptions): Encoded {
    const { cutoff, trainOnPrompt, maskHistory, enableThinking, preserveThinking } = this.rules;
    const { efficientEos } = this.template;
    const forgetsHistory = maskHistory && !preserveThinking;
    const turns = [...sample.prompt, ...sample.answers].map(withText);
    const last = turns.length - 1;
    for (let index = 1; index <= last; index += 2) {
      if (enableThinking === false) turns[index] = this.withoutThoughts(turns[index]);
      if (forgetsHistory && index < last) turns[index] = this.withoutThoughts(turns[index]);
    }
    const pieces = this.turns.encode(turns, sample, options);
    const rounds: { start: number; middle: number; end: number }[] = [];
    for (let index = 1; index <= last; index += 2) {
      if (!forgetsHistory || index === last)
        this.addEmptyThought(turns[index], pieces[index - 1], pieces[index], options);
      const start = rounds.at(-1)?.end ?? 0;
      const middle = start + lengthOf(pieces[index - 1]);
      rounds.push({ start, middle, end: middle + lengthOf(pieces[index]) });
    }
    const eos = efficientEos ? [this.turns.constant(EOS, options)] : [];
    const whole = joinPieces(pieces.flat().concat(eos));
    const ending = { start: whole.ids.length - eos.length, end: whole.ids.length };
    const [trained, kept] = [[ending], [ending]];
    const labelledEos: number[] = [];
    let room = cutoff - eos.length;
    // With the history masked, the last turns have the first claim on the room.
    for (const [order, { start, middle, end }] of (maskHistory ? rounds.reverse() : rounds).entries()) {
      if (order === 0 || !maskHistory) trained.push({ start: trainOnPrompt ? start : middle, end });
      if (efficientEos && order > 0 && start < middle) labelledEos.push(start);
      if (room <= 0) continue;
      if (efficientEos && order > 0 && start === middle)
        crash("A prompt has no tokens, which leaves the row with more labels than ids.", "Fill in the empty turn.");
      const [promptLength, answerLength] = shareRoom(middle - start, end - middle, room);
      kept.push({ start, end: start + promptLength }, { start: middle, end: middle + answerLength });
      room -= promptLength + answerLength;
    }
    const sequence = sequenceOf(whole, trained, joined(kept));
    if (labelledEos.length === 0) return sequence;
    const mask = sequence.mask as Uint8Array;
    const labels = Int32Array.from(whole.ids, (id, index) => (mask[index] ? id : IGNORED_LABEL));
    for (const index of labelledEos) [mask[index], labels[index]] = [1, eos[0].ids[0]];
    return { ...sequence, labels };
  }

  /** Both sides get the chosen side's prompt, and the longer answer decides the cut of both. */
  pair(sample: Sample, options: EncodeOptions): Encoded[] {
    const { cutoff, enableThinking, preserveThinking } = this.rules;
    const turns = sample.prompt
      .map(withText)
      .map((turn, index) => (index % 2 && !preserveThinking ? this.withoutThoughts(turn) : turn));
    const prompt = this.turns.encode(turns, sample, options).flat();
    const answers = sample.answers.map(withText).map((given, side) => {
      const turn = enableThinking === false ? this.withoutThoughts(given) : given;
      const answer = this.turns.turn(turn, turns.length, options);
      this.addEmptyThought(turn, side === 0 ? prompt : [], answer, options);
      return this.template.efficientEos ? [...answer, this.turns.constant(EOS, options)] : answer;
    });
    const middle = lengthOf(prompt);
    const [promptLength, answerLength] = shareRoom(middle, Math.max(...answers.map(lengthOf)), cutoff);
    return answers.map((answer) => {
      const end = middle + lengthOf(answer);
      const kept = [
        { start: 0, end: promptLength },
        { start: middle, end: Math.min(end, middle + answerLength) },
      ];
      return sequenceOf(joinPieces([...prompt, ...answer]), [{ start: middle, end }], joined(kept));
    });
  }
}
