// Gives a turn the keys and the role that chat templates expect.
import { entriesOf, type Json, type JsonObject, objectOf } from "../../json/value";
import { readCalls } from "./blocks";
import { keyMend, spellingOf } from "./column";
import type { Origin } from "./drafts";
import type { Message } from "./record";
import { wrongKind } from "./row-fault";
import { isShareGptTurn, KNOWN_ROLES, ROLE_ALIASES } from "./turns";

/** The keys inside a turn that the user has mapped. */
export interface TurnKeys {
  role?: string;
  content?: string;
}

const TURN_KEYS = new Set(["role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content", "weight"]);

export function withUsualSpelling(turn: JsonObject, path: string, mends: string[]): Message {
  let changed = false;
  const entries = entriesOf(turn).map(([key, value]): [string, Json] => {
    const lower = key.trim().toLowerCase();
    const usualKey = TURN_KEYS.has(lower) && !Object.hasOwn(turn, lower) ? lower : key;
    const usualValue = usualKey === "role" && typeof value === "string" ? usualRole(value) : value;
    if (usualKey !== key) mends.push(keyMend(key, usualKey));
    if (usualKey === "role" && usualValue !== value)
      mends.push(`The role ${JSON.stringify(value)} was read as "${usualValue}".`);
    changed ||= usualKey !== key || !Object.is(usualValue, value);
    return [usualKey, usualValue];
  });
  const message = changed ? objectOf(entries) : turn;
  if (typeof message.role !== "string") throw wrongKind(`${path}.role`, message.role, "a string");
  return message as Message;
}

function usualRole(role: string): string {
  const lower = role.trim().toLowerCase();
  return KNOWN_ROLES.has(lower) ? lower : role;
}

/** A turn whose speaker and text have other keys, such as ShareGPT's `from` and `value`. */
export function withOwnKeys(turn: JsonObject, path: string, keys: TurnKeys): { message: Message; origin: Origin } {
  const roleKey = keys.role ?? (isShareGptTurn(turn) ? "from" : "role");
  const contentKey = keys.content ?? (spellingOf(turn, "content") === undefined ? "value" : "content");
  const [ownRoleKey, ownContentKey] = [spellingOf(turn, roleKey), spellingOf(turn, contentKey)];
  const speaker = ownRoleKey === undefined ? undefined : turn[ownRoleKey];
  if (typeof speaker !== "string") throw wrongKind(`${path}.${roleKey}`, speaker, "a string");
  if (ownContentKey === undefined) throw wrongKind(`${path}.${contentKey}`, undefined, "a string");
  const content = turn[ownContentKey] ?? null;
  const contentPath = `${path}.${ownContentKey}`;
  const lower = speaker.trim().toLowerCase();
  const isCall = lower === "function_call" || lower === "function-call";
  const head: [string, Json][] = isCall
    ? [
        ["role", "assistant"],
        ["content", ""],
        ["tool_calls", readCalls(content, contentPath).map(({ call }) => call)],
      ]
    : [
        ["role", ROLE_ALIASES.get(lower) ?? usualRole(speaker)],
        ["content", content],
      ];
  const taken = [ownRoleKey, ownContentKey, ...head.map(([key]) => key)];
  const message = objectOf([...head, ...entriesOf(turn).filter(([key]) => !taken.includes(key))]) as Message;
  const origin = { path, keys: { content: contentPath } as Record<string, string> };
  if (isCall) origin.keys.tool_calls = contentPath;
  if (ownRoleKey !== "role") origin.keys.role = `${path}.${ownRoleKey}`;
  return { message, origin };
}
