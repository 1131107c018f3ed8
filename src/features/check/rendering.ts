// What a template did to a conversation: text that it lost, and Python that it printed.
import { formatCount } from "../../contracts/wording";
import type { Audit } from "../../core/encode/encoder";
import { callsOf, functionOf } from "../../core/records/calls";
import { contentText } from "../../core/records/content";
import type { Conversation } from "../../core/records/record";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { parseJson } from "../../json/parse";
import { stringifyJson } from "../../json/stringify";
import { isObject, type Json, keysOf } from "../../json/value";
import { type Fault, type Place, quote } from "./fault";

const FIXES: Record<string, string> = {
  "the system turn": "Move it into the user's turn with tokenloom convert --fold-system, or use another template.",
  reasoning: "Make each answer the last turn of a row of its own, or use a template that keeps reasoning.",
  "the tools": "Use a template that supports tools, or describe them in the system turn.",
};

function placeOf(path: string): Place {
  const match = /^messages\[(\d+)\]\.(.+)/.exec(path);
  return match ? { turn: Number(match[1]), key: match[2] } : { field: path === "tools" ? "tools" : "documents" };
}

function nameOf({ path, text }: Audit["dropped"][number], { messages }: Conversation): string {
  const place = placeOf(path);
  if ("field" in place) return `the ${place.field}`;
  if (place.key === "tool_calls" || place.key === "function_call") return "a tool call";
  const message = messages[place.turn];
  const content = contentText(message);
  if (!place.key?.startsWith("content") || content.includes("</think>")) return "reasoning";
  return `${text === content.trim() ? "" : "part of "}${message.role === "system" ? "the" : "a"} ${message.role} turn`.replace(
    "a assistant",
    "an assistant",
  );
}

export function droppedFault({ dropped }: Audit, conversation: Conversation, tokenizer: Tokenizer): Fault | undefined {
  if (dropped.length === 0) return undefined;
  const numTokens = dropped.reduce((sum, { text }) => sum + tokenizer.count(text), 0);
  const names = [...new Set(dropped.map((loss) => nameOf(loss, conversation)))];
  return {
    code: "content-dropped",
    what: `The template leaves out ${formatCount(numTokens, "token")}: ${names.join(", ")} (${quote(dropped[0].text)}).`,
    fix: FIXES[names[0]],
    place: placeOf(dropped[0].path),
  };
}

/** The conversation's text, where the template takes it. */
type Render = (conversation: Conversation) => string | undefined;

/** `ownNones` is how often the template's own words hold "None". */
export function leakFault(
  { leaks: [leak] }: Audit,
  conversation: Conversation,
  text: string,
  ownNones: number,
  render: Render,
): Fault | undefined {
  if (!leak) return otherFieldLeak(conversation, text, ownNones, render);
  const what = leak.olderOnly
    ? 'The template prints "None" for the null content, in transformers 5.17 and others that pass nulls on.'
    : `The template prints a Python value: ${quote(leak.printed)}.`;
  const fix = leak.olderOnly ? 'Write "" in place of null.' : undefined;
  return { code: "template-leak", what, fix, place: placeOf(leak.path) };
}

/** The audit follows contents and arguments. A template may print any other field, or one that is missing. */
function otherFieldLeak(conversation: Conversation, text: string, ownNones: number, render: Render): Fault | undefined {
  const isLeaked = (spelling: string, allowed = 0): boolean => {
    const count = occurrences(text, spelling);
    if (count <= allowed) return false;
    const row = stringifyJson({ ...conversation } as Json);
    const inRow = occurrences(row, spelling);
    if (count <= allowed + inRow) return false;
    if (inRow === 0) return true;
    // A template may print the row's own words twice, as Hermes does with a tool's description.
    const reworded = render(parseJson(row.replaceAll(spelling, "x")) as unknown as Conversation);
    return reworded === undefined || occurrences(reworded, spelling) > allowed;
  };
  const { messages, tools = [] } = conversation;
  for (let turn = 0; turn < messages.length; turn++) {
    for (const key in messages[turn]) {
      const spelling = key === "content" ? undefined : pythonStart(messages[turn][key]);
      if (spelling === undefined || !isLeaked(spelling)) continue;
      const what = `The template prints a Python value: ${quote(text.slice(text.indexOf(spelling)))}.`;
      return { code: "template-leak", what, place: { turn, key } };
    }
  }
  if (!isLeaked("None", ownNones)) return undefined;
  // Templates that write calls and tools as Python spell a null there so on purpose.
  const given = messages.flatMap((message) => callsOf(message).map((call) => functionOf(call)?.arguments ?? 0));
  if (!isLeaked("None", ownNones + occurrences(stringifyJson([tools, given]), "null"))) return undefined;
  return { code: "template-leak", what: 'The template prints "None" for a field that is null or missing.' };
}

/** How Python's `repr` of a dict, or of a list of dicts, begins. */
function pythonStart(value: Json | undefined): string | undefined {
  if (isObject(value)) return keysOf(value).length > 0 ? `{'${keysOf(value)[0]}': ` : undefined;
  const inner = Array.isArray(value) ? pythonStart(value[0]) : undefined;
  return inner && `[${inner}`;
}

function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** How often a template's text and strings hold "None", its code aside. */
export function nonesIn(template: string): number {
  const printed = template
    .replace(/\{#.*?#\}/gs, "")
    .replace(/\{[{%].*?[}%]\}/gs, (code) => code.match(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/gs)?.join(" ") ?? "");
  return occurrences(printed, "None");
}
