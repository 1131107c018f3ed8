// The settings under which a device sends the model what training did.

import type { BundleFormat } from "../../contracts/bundle";
import type { Encoder } from "../../core/encode/encoder";
import type { TemplateTraits } from "../../core/encode/traits";
import { applyFrame } from "../../core/tokenizer/frame";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { type Render, renderOf, turnsOf } from "../../model/traits";
import type { Settings } from "./metadata";

export interface Training {
  tokenizer: Tokenizer;
  /** Absent where there is no chat template. */
  render?: Render;
  turns?: TemplateTraits["turns"];
}

export function trainingWith(tokenizer: Tokenizer, render: Render | undefined): Training {
  return { tokenizer, render, turns: render && turnsOf(tokenizer, render) };
}

export function trainingOf(encoder: Encoder): Training {
  return trainingWith(encoder.tokenizer, encoder.hasTemplate ? renderOf(encoder) : undefined);
}

/** The ids that training gives the model before it answers `prompt`. */
export function trainingPrompt({ tokenizer, render }: Training, prompt: string): number[] | undefined {
  if (!render) {
    const frame = tokenizer.frames.single;
    const opening = frame.slice(0, frame.findIndex((part) => "sequence" in part) + 1);
    return [...applyFrame(opening, tokenizer.encode(prompt)).ids];
  }
  const text = render([{ role: "user", content: prompt }], true);
  return text === undefined ? undefined : [...tokenizer.encode(text)];
}

/** The special token that a turn's suffix begins with. */
export function endOfTurn(suffix: string | undefined, specialTokens: (string | undefined)[]): string | undefined {
  const text = suffix?.trimStart() ?? "";
  return specialTokens
    .filter((token) => token?.trim() && text.startsWith(token))
    .sort()
    .at(-1);
}

export interface Proposal {
  startToken?: string;
  /** For a .task, which always starts with a token. */
  fallbackStartToken?: string;
  stopTokens: string[];
  affixes: Settings;
}

export function propose(training: Training, format: BundleFormat): Proposal {
  const { tokenizer } = training;
  const { bos_token, eos_token } = tokenizer.config.specialTokens;
  const { affixes = {}, preamble = "" } = training.turns ?? {};
  const added = tokenizer.addedTokens.map(({ content }) => content);
  const stops = [
    endOfTurn(affixes.promptSuffixModel, added),
    ...tokenizer.config.stopIds.map((id) => tokenizer.idToToken(id)),
  ];

  const [first] = tokenizer.frames.single;
  const framed = "id" in first ? tokenizer.idToToken(first.id) : undefined;
  // Where bos is also what opens each turn, the prefix writes it, and a start token would double it.
  // A .task must have one, and takes it from the front of its system prompt.
  const written = [bos_token, framed].find(
    (token) =>
      token && preamble.startsWith(token) && (format === "task" || !affixes.promptPrefixUser?.startsWith(token)),
  );
  const startToken = training.render ? written : framed;
  const afterStart = (text: string | undefined): string | undefined =>
    startToken && text?.startsWith(startToken) ? text.slice(startToken.length) : text;
  const systemPrompt = format === "task" ? afterStart(preamble) : "";
  const system = systemPrompt
    ? { systemPrompt, promptPrefixSystem: undefined, promptSuffixSystem: undefined }
    : { promptPrefixSystem: afterStart(affixes.promptPrefixSystem) };
  return {
    startToken,
    fallbackStartToken: bos_token ?? eos_token,
    stopTokens: [...new Set(stops.filter((token) => token !== undefined))],
    affixes: { ...affixes, ...system },
  };
}
