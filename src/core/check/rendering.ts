// What a template did to a conversation: text that it lost, and Python that it printed.
import { formatCount } from "../../contracts/wording";
import { stringifyJson } from "../../json/stringify";
import { isObject, type Json, keysOf } from "../../json/value";
import type { Conversation } from "../records/record";
import type { Tokenizer } from "../tokenizer/tokenizer";
import { type Place, quote, type Report } from "./fault";
import { callsOf, functionOf, type Passage } from "./passages";

/** Templates trim, escape and cut at these, so the stretches between them are what must survive. */
const SEAM = /<\/?think>|[\p{Cc}"'\\<>&]/u;

export function checkDropped(
  conversation: Conversation,
  passages: Passage[],
  rendered: string,
  tokenizer: Tokenizer,
  report: Report,
): void {
  const losses: { name: string; text: string; place: Place }[] = [];
  let cursor = 0;
  for (const [index, passage] of passages.entries()) {
    const { kind, role, place } = passage;
    // Templates lay arguments out in their own ways, so a call is known by its name.
    const text = kind === "call" ? passage.text.split(" ", 1)[0] : passage.text.trim();
    const found = rendered.indexOf(text, cursor);
    const isLaterTurns = kind === "reasoning" && found >= 0 && follows(found, passages[index + 1], rendered, cursor);
    if (found >= 0 && !isLaterTurns) {
      cursor = found + text.length;
      continue;
    }
    const lost = kind === "call" ? passage.text : isLaterTurns ? text : missingFrom(rendered, text);
    const name =
      kind === "content"
        ? `${lost === text ? "" : "part of "}the ${role} turn`
        : kind === "call"
          ? "a tool call"
          : "the reasoning";
    if (lost !== "") losses.push({ name, text: lost, place });
  }
  const { tools = [], documents = [] } = conversation;
  const { name, description = name } = functionOf(tools[0] ?? null) ?? {};
  if (typeof description === "string" && isWhollyMissing(rendered, description))
    losses.push({ name: "the tools", text: stringifyJson(tools), place: { field: "tools" } });
  if (typeof documents[0]?.text === "string" && isWhollyMissing(rendered, documents[0].text))
    losses.push({ name: "the documents", text: stringifyJson(documents), place: { field: "documents" } });
  if (losses.length === 0) return;
  const numTokens = losses.reduce((sum, { text }) => sum + tokenizer.count(text), 0);
  const names = [...new Set(losses.map((loss) => loss.name))];
  report({
    code: "content-dropped",
    what: `The template leaves out ${formatCount(numTokens, "token")}: ${names.join(", ")} (${quote(losses[0].text)}).`,
    place: losses[0].place,
    ...(names.join() === "the system turn" && {
      fix: "Move it into the user's turn with tokenloom convert --fold-system, or use another template.",
    }),
    ...(names.join() === "the reasoning" && {
      fix: "Make each answer the last turn of a row of its own, or use a template that keeps reasoning.",
    }),
  });
}

/** Whether a match lies past the turn's own answer, and so is another turn's equal reasoning. */
function follows(found: number, answer: Passage, rendered: string, cursor: number): boolean {
  const text = answer.text.trim();
  const answerAt = rendered.indexOf(text, cursor);
  return text !== "" && answerAt >= 0 && answerAt < found && !rendered.includes(text, found);
}

function piecesOf(text: string): string[] {
  return text
    .split(SEAM)
    .map((piece) => piece.trim())
    .filter((piece) => /[\p{L}\p{N}]/u.test(piece));
}

function missingFrom(rendered: string, text: string): string {
  if (rendered.includes(text)) return "";
  const pieces = piecesOf(text);
  let cursor = 0;
  const missing = pieces.filter((piece) => {
    const found = rendered.indexOf(piece, cursor);
    if (found >= 0) cursor = found;
    return found < 0 && !isPrinted(rendered, piece);
  });
  // A short piece, such as a lone word, turns up elsewhere by chance.
  const isWhole = missing.join("").length >= 0.9 * pieces.join("").length && !text.includes("</think>");
  return missing.length > 0 && isWhole ? text : missing.join(" ");
}

function isPrinted(rendered: string, piece: string): boolean {
  if (rendered.includes(piece)) return true;
  const escaped = piece.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return escaped !== piece && rendered.includes(escaped);
}

function isWhollyMissing(rendered: string, text: string): boolean {
  const pieces = piecesOf(text);
  return pieces.length > 0 && !pieces.some((piece) => isPrinted(rendered, piece));
}

/** `ownNones` is how often the template's own words hold "None". */
export function checkLeaks(conversation: Conversation, rendered: string, ownNones: number, report: Report): void {
  const isLeaked = (spelling: string, allowed = 0): boolean => {
    const count = occurrences(rendered, spelling);
    return count > allowed && count > allowed + occurrences(stringifyJson({ ...conversation } as Json), spelling);
  };
  const leak = (value: Json | undefined, place: Place): boolean => {
    const spelling = pythonStart(value);
    if (spelling === undefined || !isLeaked(spelling)) return false;
    const shown = quote(rendered.slice(rendered.indexOf(spelling)));
    report({
      code: "template-leak",
      what: `The template prints a Python ${Array.isArray(value) ? "list" : "dict"}: ${shown}.`,
      place,
    });
    return true;
  };
  const { messages, tools = [] } = conversation;
  for (let turn = 0; turn < messages.length; turn++) {
    const message = messages[turn];
    for (const key in message) if (typeof message[key] === "object" && leak(message[key], { turn, key })) return;
    for (const call of callsOf(message)) {
      const place = { turn, key: "tool_calls" };
      if (leak(call, place) || leak(functionOf(call), place) || leak(functionOf(call)?.arguments, place)) return;
    }
  }
  if (!isLeaked("None", ownNones)) return;
  // Templates that write calls and tools as Python spell a null there so on purpose.
  const meant = occurrences(
    stringifyJson([
      tools,
      messages.flatMap((message) => callsOf(message).map((call) => functionOf(call)?.arguments ?? 0)),
    ]),
    "null",
  );
  if (!isLeaked("None", ownNones + meant)) return;
  const turn = messages.findIndex((message) => Object.values(message).includes(null));
  const key = turn < 0 ? undefined : keysOf(messages[turn]).find((name) => messages[turn][name] === null);
  report({
    code: "template-leak",
    what: `The template prints "None" for a field that is ${key ? `null, such as "${key}"` : "missing"}.`,
    ...(key && { place: { turn, key } }),
  });
}

/** How Python's `repr` of a list or dict begins. */
function pythonStart(value: Json | undefined): string | undefined {
  if (isObject(value)) return keysOf(value).length > 0 ? `{'${keysOf(value)[0]}': ` : undefined;
  if (!Array.isArray(value)) return undefined;
  const [first] = value;
  const inner = typeof first === "string" ? `'${/^[\w ]{0,20}/.exec(first)?.[0]}` : pythonStart(first);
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
