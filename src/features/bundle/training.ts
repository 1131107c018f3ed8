// The settings under which a device sends the model what training did.
import type { BundleFormat } from "../../contracts/bundle";
import type { Encoder } from "../../core/encode/encoder";
import type { Message } from "../../core/records/record";
import { applyFrame } from "../../core/tokenizer/frame";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import type { Settings } from "./metadata";

/** Gives nothing for a conversation that the template refuses. */
export type Render = (messages: Message[], generationPrompt: boolean) => string | undefined;

export interface Training {
  tokenizer: Tokenizer;
  /** Absent where there is no chat template. */
  render?: Render;
}

/** What a template writes around each turn. */
interface Turns {
  affixes: Settings;
  /** What comes before the first user turn when there is no system message. */
  preamble: string;
}

/** Contents that no template changes or writes itself. */
const MARK = "Qzx7Mark";
const turns = (...roles: string[]): Message[] => roles.map((role) => ({ role, content: MARK }));

export function trainingOf(encoder: Encoder): Training {
  const render: Render = (messages, generationPrompt) => {
    const rendered = encoder.render({ kind: "conversation", messages }, { generationPrompt });
    return "problem" in rendered ? undefined : rendered.text;
  };
  return { tokenizer: encoder.tokenizer, render: encoder.hasTemplate ? render : undefined };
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

/** The start that two texts share, never ending inside an added token. */
function sharedStart(a: string, b: string, tokenizer: Tokenizer): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  for (const { content } of tokenizer.addedTokens) {
    const start = a.lastIndexOf(content, length - 1);
    if (start >= 0 && start < length && start + content.length > length) length = start;
  }
  return a.slice(0, length);
}

/** Renders a few conversations, and reads the affixes from the text between their contents. */
export function turnsOf({ tokenizer, render }: Training): Turns | undefined {
  const gaps = (generationPrompt: boolean, ...roles: string[]): string[] | undefined => {
    const parts = render?.(turns(...roles), generationPrompt)?.split(MARK);
    return parts?.length === roles.length + 1 ? parts : undefined;
  };
  const [head, tail] = gaps(true, "user") ?? [];
  if (head === undefined) return undefined;
  const userSuffix = sharedStart(tail, gaps(false, "user")?.[1] ?? tail, tokenizer);
  const end = gaps(false, "user", "assistant")?.[2] ?? "";
  const between = gaps(true, "user", "assistant", "user")?.[2] ?? "";
  // Some templates end the last reply otherwise than the earlier ones.
  const closing = sharedStart(end, between, tokenizer) || end;
  const rest = between.slice(between.startsWith(closing) ? closing.length : between.search(/(?<=.)<|$/s));
  const bos = tokenizer.config.specialTokens.bos_token ?? "";
  const opening = [rest, rest.trimStart()].find((each) => each && head.endsWith(each));
  // A bos before every user turn, and before no reply, belongs to the sequence: Llama 2 starts one for each exchange.
  const keepsBos = opening !== undefined && tail.includes(bos);
  const whole = opening ?? head;
  const userPrefix = whole.startsWith(bos) && !keepsBos ? whole.slice(bos.length) : whole;
  const isRegular = opening !== undefined && between.startsWith(closing);
  const modelSuffix = isRegular ? between.slice(0, between.length - userPrefix.length) : closing;
  const [systemHead, systemTail] = gaps(true, "system", "user") ?? [];
  const hasSystemTurn = systemTail?.endsWith(userPrefix);
  return {
    preamble: head.slice(0, head.length - userPrefix.length),
    affixes: {
      promptPrefixUser: userPrefix,
      promptSuffixUser: userSuffix,
      promptPrefixModel: tail.slice(userSuffix.length),
      promptSuffixModel: modelSuffix,
      promptPrefixSystem: hasSystemTurn ? systemHead : undefined,
      promptSuffixSystem: hasSystemTurn ? systemTail.slice(0, systemTail.length - userPrefix.length) : undefined,
    },
  };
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
  const { affixes = {}, preamble = "" } = turnsOf(training) ?? {};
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
