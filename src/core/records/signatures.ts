// The columns by which each shape is known.
import type { MapField, ShapeName } from "../../contracts/shapes";
import { isObject, type Json } from "../../json/value";
import { type Columns, columnAt, valueAt } from "./column";
import { isTranscript } from "./transcript";
import { dialectOfTurn, firstTurn, holdsTurns, isShareGptTurn, isTurn } from "./turns";

/** The usual keys of each field, the likeliest first. */
export type Keys = Partial<Record<MapField, string[]>>;

/** A set of columns by which rows of some shape are known. */
export interface Signature {
  required: Keys;
  optional: Keys;
  /** The shape of a row that has the required fields, or nothing if its values rule it out. */
  name(get: (field: MapField) => Json | undefined, map: Columns, row: Json): ShapeName | undefined;
}

const TURNS = ["messages", "conversations", "conversation"];
const CHAT: Keys = {
  tools: ["tools", "toolConfig.tools", "functions"],
  documents: ["documents"],
  chat_template_kwargs: ["chat_template_kwargs"],
  system: ["system", "system_prompt"],
};
const LABEL = ["label", "kto_tag"];
const PAIR: Keys = { chosen: ["chosen"], rejected: ["rejected"] };
const PAIR_EXTRAS: Keys = { ...CHAT, margin: ["margin"] };
const QUERY: Keys = { user: ["query"], assistant: ["response"] };
const INSTRUCTION: Keys = { instruction: ["instruction"], output: ["output", "response"] };
const INSTRUCTION_EXTRAS: Keys = { ...CHAT, input: ["input", "context"], history: ["history"] };
const REJECTED = ["rejected_response", "rejected_messages"];
const GEMINI: Keys = { messages: ["contents", "request.contents"] };
export const GEMINI_SYSTEM_KEYS = ["systemInstruction", "system_instruction"];
const GEMINI_EXTRAS: Keys = {
  ...CHAT,
  system: [...GEMINI_SYSTEM_KEYS, ...GEMINI_SYSTEM_KEYS.map((key) => `request.${key}`), "system"],
  tools: ["tools", "request.tools"],
};
/** What a reward function reads, in verl, ms-swift, open-instruct and Bedrock. */
const REWARD_KEYS = ["reward_model", "solution", "ground_truth", "reference_answer"];
/** Beside a prompt, one of these is likelier an answer to train on. */
const ANSWER_KEYS = ["response", "responses", "output", "completions"];
/** Columns that tell shapes apart, and that no shape reads. */
export const TELLING_KEYS = [...REWARD_KEYS, ...ANSWER_KEYS];

/** The more specific first: a preference row often has `messages` too, and an Alpaca row `text`. */
export const SIGNATURES: Signature[] = [
  {
    required: { input_ids: ["input_ids"] },
    optional: { labels: ["labels"] },
    name: () => "tokenized",
  },
  {
    required: { prompt: ["input.messages"], chosen: ["preferred_output"], rejected: ["non_preferred_output"] },
    optional: { tools: ["input.tools"] },
    name: (_, map) => (map.chosen ? undefined : "openai_preference"),
  },
  {
    required: { ...PAIR, instruction: ["instruction"] },
    optional: { ...PAIR_EXTRAS, input: ["input"], history: ["history"] },
    name: () => "preference",
  },
  {
    required: PAIR,
    optional: { ...PAIR_EXTRAS, prompt: ["prompt", "conversations", "question", "messages", "input"] },
    name: (get) => {
      if (isShareGptTurn(firstTurn(get("chosen")))) return "sharegpt_preference";
      return isTranscript(get("chosen")) ? "transcript_preference" : "preference";
    },
  },
  {
    required: { chosen: ["chosen_messages"], rejected: ["rejected_messages"] },
    optional: PAIR_EXTRAS,
    name: () => "preference",
  },
  ...[{ messages: TURNS }, QUERY, INSTRUCTION].map(
    (example): Signature => ({
      required: { ...example, rejected: REJECTED },
      optional: { ...(example === INSTRUCTION ? INSTRUCTION_EXTRAS : { history: ["history"] }), ...PAIR_EXTRAS },
      name: () => "swift_preference",
    }),
  ),
  {
    required: { ...GEMINI, completion: ["completions"] },
    optional: GEMINI_EXTRAS,
    name: (get) => (firstTurn(get("completion"))?.completion ? "gemini_preference" : undefined),
  },
  ...[
    { prompt: ["prompt"], completion: ["completion"], label: LABEL },
    { messages: TURNS, label: LABEL },
    { ...QUERY, label: LABEL },
    { ...INSTRUCTION, label: ["kto_tag"] },
  ].map(
    (required: Keys): Signature => ({
      required,
      optional: required.instruction ? INSTRUCTION_EXTRAS : required.user ? { ...CHAT, history: ["history"] } : CHAT,
      // A label of 0 or 1 is as likely to be a class, so it counts only when the user says so.
      name: (get, map) =>
        map.label || /^(true|false)$/i.test(labelText(get("label"))) ? "unpaired_preference" : undefined,
    }),
  ),
  {
    required: { messages: TURNS },
    // A pair among plain chats is refused, and not read as its chosen side.
    optional: { ...CHAT, rejected: REJECTED },
    name: (get, map, row) => {
      const turns = get("messages");
      const turn = firstTurn(turns);
      if (turn === undefined) return undefined;
      const last = Array.isArray(turns) ? turns.at(-1) : undefined;
      if (isObject(last) && Array.isArray(last.candidates)) return "bedrock_preference";
      const isForReward = map.messages?.path === "prompt" || hasAny(row, REWARD_KEYS);
      if (isForReward && isObject(last) && last.role === "user") return "prompt_only";
      return isShareGptTurn(turn) ? "sharegpt" : "messages";
    },
  },
  {
    required: GEMINI,
    optional: { ...GEMINI_EXTRAS, completion: ["response.candidates[0].content"] },
    name: (get) => (dialectOfTurn(firstTurn(get("messages"))) === "gemini" ? "gemini" : undefined),
  },
  {
    required: { prompt: ["prompt"], completion: ["completion"] },
    optional: CHAT,
    name: (get) =>
      holdsTurns(get("prompt")) || holdsTurns(get("completion")) ? "chat_prompt_completion" : "prompt_completion",
  },
  {
    required: INSTRUCTION,
    optional: INSTRUCTION_EXTRAS,
    name: () => "alpaca",
  },
  {
    required: { user: ["user"], assistant: ["assistant"] },
    optional: { ...CHAT, history: ["history"] },
    name: () => "user_assistant",
  },
  {
    required: { messages: ["input", "request.input"] },
    optional: {
      ...CHAT,
      system: ["instructions", "request.instructions", "system", "system_prompt"],
      tools: ["tools", "request.tools"],
      completion: ["output", "response.output"],
    },
    name: (get, _, row) =>
      (isTurn(firstTurn(get("messages"))) || isTurn(firstTurn(get("completion")))) && !isText(row)
        ? "openai_responses"
        : undefined,
  },
  {
    required: { messages: ["responses_create_params.input"], completion: ["response.output"] },
    optional: { tools: ["responses_create_params.tools"], system: ["responses_create_params.instructions"] },
    name: () => "openai_responses",
  },
  { required: { text: ["text"] }, optional: {}, name: () => "text" },
  { required: QUERY, optional: { ...CHAT, history: ["history"] }, name: () => "user_assistant" },
  {
    required: { prompt: ["prompt", "responses_create_params.input"] },
    optional: {
      ...CHAT,
      tools: ["tools", "responses_create_params.tools"],
      system: ["system", "system_prompt", "responses_create_params.instructions"],
    },
    name: (get, map, row) => {
      const isUnanswered = hasAny(row, ["reward_model"]) || !hasAny(row, ANSWER_KEYS);
      return map.prompt || (isUnanswered && !isObject(get("prompt")) && holdsTurns(get("prompt")))
        ? "prompt_only"
        : undefined;
    },
  },
  { required: { user: [] }, optional: { ...CHAT, history: ["history"] }, name: () => "prompt_only" },
  // Last, so that a row whose turns are broken is told so, and not that its shape is unknown.
  { required: { messages: TURNS }, optional: CHAT, name: () => "messages" },
];

function labelText(value: Json | undefined): string {
  return typeof value === "string" || typeof value === "boolean" ? String(value).trim() : "";
}

function hasAny(row: Json, keys: string[]): boolean {
  return keys.some((key) => (valueAt(row, columnAt(key)) ?? null) !== null);
}

/** A stored response has a `text` too, which holds its settings. */
function isText(row: Json): boolean {
  return typeof valueAt(row, columnAt("text")) === "string";
}
