// What TRL's supervised and DPO trainers share.
import { field, isObject, type JsonObject, kindOf } from "../../../json/value";
import type { TokenRange } from "../../encode/encoder";
import type { Shape } from "../../records/shape";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { type Chat, hasColumn, isTurns, toolsOf } from "../chat-rows";
import { crash, refuse } from "../failure";
import { keepFirst, keepLast } from "../sequence";
import type { TrlSettings } from "./settings";

/** TRL asks one of these columns, whichever a Python set gives first, so they must agree. */
export function isConversational(row: JsonObject): boolean {
  const keys = ["prompt", "chosen", "rejected", "completion", "messages"].filter(
    (key) => field(row, key) !== undefined,
  );
  const empty = keys.find((key) => Array.isArray(row[key]) && row[key].length === 0);
  if (empty) crash(`"${empty}" is an empty list.`, "Give it a turn, or drop the row.", empty);
  const [turns, other] = [true, false].map((wanted) => keys.find((key) => isTurns(row[key]) === wanted));
  if (!turns || !other) return turns !== undefined;
  const cause = `"${turns}" is a list of turns, and "${other}" is ${kindOf(row[other])}.`;
  const isIdle = turns === "messages" ? keys.includes("completion") || keys.includes("chosen") : other === "messages";
  if (isIdle)
    refuse(`${cause} What TRL makes of that changes from run to run.`, 'Remove the column "messages".', turns);
  const fix = other === "prompt" ? 'Remove the column "prompt", or make it a list of turns.' : "Give both one form.";
  return crash(cause, fix, other);
}

/** The row's tools and template variables. */
export function chatExtras(row: JsonObject, shape: Shape): Omit<Chat, "messages"> {
  const key = "chat_template_kwargs";
  const variables = field(row, key);
  if (!isObject(variables) && hasColumn(row, key, shape))
    crash(`"${key}" is no object, and other rows have one.`, `Give every row a "${key}".`, key);
  const tools = toolsOf(row, { parses: true });
  return { tools: tools?.length ? tools : undefined, variables: isObject(variables) ? variables : undefined };
}

export function withEos(text: string, { config }: Tokenizer): string {
  const eos = config.specialTokens.eos_token;
  if (eos === undefined) crash("The tokenizer has no eos token to end the text with.", "Set eos_token in the config.");
  return text.endsWith(eos) ? text : text + eos;
}

export function keptOf(length: number, { maxLength, keepsEnd }: TrlSettings): TokenRange[] {
  return (keepsEnd ? keepLast : keepFirst)(length, maxLength);
}
