import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import { callBlock, type Dialect, isValuePart, readBlocks, readCalls, readItem, resultBlock } from "./blocks";
import { readList } from "./column";
import { type Draft, finish, type Origin, splitAtResults } from "./drafts";
import { lossOf } from "./loss";
import type { Message } from "./record";
import { RowFault, wrongKind } from "./row-fault";
import { type TurnKeys, withOwnKeys, withUsualSpelling } from "./turn-keys";
import {
  dialectOfContent,
  dialectOfTurn,
  EXCHANGE_KEYS,
  filledKey,
  formWithoutRole,
  hasGeminiParts,
  isPlainMessage,
  isShareGptTurn,
} from "./turns";

/** The settings for reading a row's turns, and what is found on the way. */
export interface TurnReading {
  keys: TurnKeys;
  /** Whether the dataset's shape is a provider's or ms-swift's, so that reading its blocks is no mend. */
  isDialect: boolean;
  mends: string[];
  /** Given where the caller wants to know where each message stands. */
  origins?: Map<Message, Origin>;
  /** Whether some turn was more than a role and a string, and so may hold media. */
  hasParts?: boolean;
  /** Whether some turn was in a dialect. */
  metDialect?: boolean;
}

const DIALECT_NAMES: Record<Dialect, string> = {
  anthropic: "Blocks in Anthropic's style",
  openai_responses: "Items of OpenAI's Responses",
  gemini: "Gemini's parts",
  bedrock: "Bedrock's blocks",
  swift: "ms-swift's turns",
};

/** Turns in any known form, as messages. A list that needs no change is given back itself. */
export function readTurns(value: Json | undefined, path: string, reading: TurnReading): Message[] {
  const turns = readList(value, path, "a list of turns", reading.mends);
  if (turns.length === 0) throw new RowFault(path, `"${path}" holds no turns.`, "Add the turns, or drop the row.");
  const { keys, origins } = reading;
  if (!origins && keys.role === undefined && keys.content === undefined && turns.every(isPlainMessage)) return turns;
  const messages = readEach(turns, (index) => `${path}[${index}]`, reading);
  // Turns inside a string have no path of their own.
  if (typeof value === "string") for (const message of messages) origins?.set(message, { path });
  return messages;
}

/** One turn of the row may make several messages. */
export function readTurn(turn: Json, path: string, reading: TurnReading): Message[] {
  return readEach([turn], () => path, reading);
}

/**
 * A turn that has been read: a finished message, or a draft that is still to be built from its blocks.
 * A piece is a call or reasoning that stands alone in the list, and joins the answer beside it.
 */
type Entry = { isPiece?: boolean } & ({ draft: Draft; message?: undefined } | { message: Message; origin: Origin });

function readEach(turns: Json[], pathOf: (index: number) => string, reading: TurnReading): Message[] {
  const entries: Entry[] = [];
  for (let index = 0; index < turns.length; index++) {
    for (const entry of entriesOfTurn(turns[index], pathOf(index), reading)) {
      const last = entries.at(-1);
      const joined = last && (last.isPiece || entry.isPiece) && join(draftOf(last), draftOf(entry));
      if (joined) entries[entries.length - 1] = { draft: joined, isPiece: entry.isPiece };
      else entries.push(entry);
    }
  }
  const messages = entries.map((entry) => {
    const { message, origin } = entry.message ? entry : finish(entry.draft);
    reading.origins?.set(message, origin);
    if (typeof message.content !== "string") reading.hasParts = true;
    return message;
  });
  if (reading.metDialect) orderResults(messages);
  return messages;
}

/** The providers match results to calls by id, and most templates by their order. */
function orderResults(messages: Message[]): void {
  for (const [index, { tool_calls: calls }] of messages.entries()) {
    if (!Array.isArray(calls) || calls.length < 2) continue;
    const results = new Map(messages.slice(index + 1, index + 1 + calls.length).map((one) => [one.tool_call_id, one]));
    const ordered = calls.flatMap((call) => (isObject(call) && call.id && results.get(call.id)) || []);
    if (new Set(ordered).size === calls.length)
      for (const [at, one] of ordered.entries()) messages[index + 1 + at] = one;
  }
}

/** Adds the second to the first, if both are the assistant's and they agree about the loss. */
function join(first: Draft, second: Draft): Draft | undefined {
  if (first.role !== "assistant" || second.role !== "assistant") return undefined;
  const isTrained = ({ fields }: Draft): boolean =>
    lossOf({ ...objectOf(fields), role: "assistant" })?.isTrained !== false;
  if (isTrained(first) !== isTrained(second)) return undefined;
  for (const block of second.blocks) first.blocks.push(block);
  first.fields = [...new Map([...first.fields, ...second.fields.filter(([, value]) => value !== null)])];
  return first;
}

function draftOf(entry: Entry): Draft {
  if (!entry.message) return entry.draft;
  const { message, origin } = entry;
  const contentPath = origin.keys?.content ?? `${origin.path}.content`;
  // These describe an item of OpenAI's Responses, and not the turn.
  const taken = message.type === "message" ? ["role", "content", "type", "id", "status"] : ["role", "content"];
  const fields = entriesOf(message).filter(([key, value]) => value !== null && !taken.includes(key));
  return { ...origin, role: message.role, fields, blocks: readBlocks(message.content, contentPath) };
}

function entriesOfTurn(turn: Json, path: string, reading: TurnReading): Entry[] {
  if (!isObject(turn)) throw wrongKind(path, turn, 'an object with "role" and "content"');
  const { keys } = reading;
  const isMapped = keys.role !== undefined || keys.content !== undefined;
  if (!isMapped && isPlainMessage(turn)) return [{ message: turn, origin: { path, turn } }];
  const form = isMapped ? undefined : formWithoutRole(turn);
  const isGemini = !isMapped && hasGeminiParts(turn);
  if (form || isGemini) noteDialect(dialectOfTurn(turn), reading);
  if (form === "exchange") return readExchange(turn, path);
  if (form === "item") {
    const draft = { role: "assistant", blocks: readItem(turn, turn.type as string, path), fields: [], path };
    return splitAtResults(draft).map((piece) => ({ draft: piece, isPiece: true }));
  }
  const entry = isGemini
    ? withOwnKeys({ ...turn, ...(!filledKey(turn, ["role"]) && { role: "user" }) }, path, { content: "parts" })
    : isMapped || isShareGptTurn(turn)
      ? withOwnKeys(turn, path, keys)
      : { message: withUsualSpelling(turn, path, reading.mends), origin: { path, turn } as Origin };
  entry.origin.turn = turn;
  const { role, content } = entry.message;
  const contentPath = entry.origin.keys?.content ?? `${path}.content`;
  const dialect = dialectOfContent(entry.message);
  if (!isGemini) noteDialect(dialect, reading);
  if (dialect === "swift") return [readToolTurn(entry.message, entry.origin, contentPath)];
  if (content !== undefined && typeof content !== "string" && !isContainerOrNull(content) && role !== "tool")
    throw wrongKind(contentPath, content, "a string");
  const hasValueParts = Array.isArray(content) && content.length > 0 && content.every(isValuePart);
  if (hasValueParts)
    reading.mends.push('Parts of the form {"type", "value"} were read as content, reasoning_content and tool_calls.');
  const hasBlocks =
    isGemini || dialect || hasValueParts || (reading.isDialect && role !== "tool" && Array.isArray(content));
  return hasBlocks ? splitAtResults(draftOf(entry)).map((draft) => ({ draft })) : [entry];
}

function noteDialect(dialect: Dialect | undefined, reading: TurnReading): void {
  if (!dialect) return;
  reading.metDialect = true;
  if (!reading.isDialect) reading.mends.push(`${DIALECT_NAMES[dialect]} were read as messages.`);
}

function readExchange(turn: JsonObject, path: string): Entry[] {
  const used = Object.entries(EXCHANGE_KEYS).flatMap(([role, names]) => {
    const key = filledKey(turn, names);
    return key === undefined || (role === "system" && turn[key] === "") ? [] : [{ role, key }];
  });
  const others = entriesOf(turn).filter(([key, value]) => value !== null && !used.some((one) => one.key === key));
  return used.map(({ role, key }) => {
    const content = turn[key];
    if (typeof content !== "string") throw wrongKind(`${path}.${key}`, content, "a string");
    const blocks = readBlocks(content, `${path}.${key}`);
    return { draft: { role, blocks, fields: role === "assistant" ? others : [], path, turn } };
  });
}

/** ms-swift gives each call and each result a turn. */
function readToolTurn(message: Message, origin: Origin, contentPath: string): Entry {
  const draft = draftOf({ message: { ...message, content: null }, origin });
  if (message.role === "tool_response") {
    const blocks = [resultBlock({}, message.content, contentPath, origin.path)];
    return { draft: { ...splitAtResults({ ...draft, blocks })[0], fields: draft.fields, turn: origin.turn } };
  }
  const blocks = readCalls(message.content ?? null, contentPath).map(({ call }) => {
    const { id, name, arguments: given, parameters } = call.function as JsonObject;
    return callBlock(id, name, given ?? parameters, contentPath);
  });
  return { draft: { ...draft, role: "assistant", blocks }, isPiece: true };
}

function isContainerOrNull(value: Json): boolean {
  return value === null || Array.isArray(value) || isObject(value);
}
