import { tryParseJson } from "../../../json/cell";
import { field, isObject, type Json, type JsonObject, kindOf } from "../../../json/value";
import { callKey, callsOf, functionOf, isToolResult } from "../../records/calls";
import { contentText } from "../../records/content";
import type { Conversation, Message } from "../../records/record";
import { parseToolArguments } from "../../records/rewrite";
import { stringsAt, withEdits } from "../edits";
import type { Place } from "../passages";
import { convertWith, defineRule, type Fault, quote, type Report, type RowToRepair } from "../rule";

export const PARSE_ARGUMENTS = {
  fix: "Store the arguments as objects.",
  action: convertWith({ parseToolArguments: true }),
};

export default defineRule({
  code: "bad-tool-call",
  rank: 80,
  severity: "error",
  summary: "A tool call is malformed, or does not match the tools or its result",
  why: "The model learns calls that no runtime can carry out.",
  fix: "Mend the call or drop the row.",
  conversation: checkCalls,
  encoded({ example, encoded }, report) {
    const found = example.kind === "conversation" && firstStringArguments(example);
    if (found && encoded.text.includes(JSON.stringify(found.text)))
      report({
        ...found.fault,
        what: "Tool arguments are stored as strings, and the template prints them quoted and escaped.",
      });
  },
  failed({ example, model }, report) {
    const found = example.kind === "conversation" && firstStringArguments(example);
    if (!found || "problem" in model.encoder.render(parseToolArguments(example))) return;
    const what = "Tool arguments are stored as strings, and the template needs objects.";
    report({ ...found.fault, what, why: "It fails on every row that has a call." });
  },
  repairs: "Stores arguments that are JSON in a string as objects, unless the template needs strings.",
  repair(row) {
    const edits = row.examples
      .flatMap(({ example, passages, locate }) =>
        example.kind === "conversation" && example.messages.some(hasStringArguments)
          ? passages.flatMap(({ kind, place }) => (kind === "call" ? stringsAt(locate(place)) : []))
          : [],
      )
      .flatMap(({ steps, value }) => {
        const isOwn = steps.indexOf("arguments") === steps.length - 1;
        const to = isOwn ? tryParseJson(value) : undefined;
        return isObject(to) ? [{ steps, to, what: "Stored the arguments as an object." }] : [];
      });
    return edits.length === 0 || numLeaks(row.read(withEdits(row.value, edits))) > numLeaks(row) ? [] : edits;
  },
});

function hasStringArguments(message: Message): boolean {
  return callsOf(message).some((call) => typeof functionOf(call)?.arguments === "string");
}

/** A template that takes arguments as strings prints an object as Python does. */
function numLeaks(row: RowToRepair | undefined): number {
  const { examples = [], encoder } = row ?? {};
  if (!encoder || !row?.sides()) return Infinity;
  return examples.flatMap(({ example }) => (example.kind === "conversation" ? encoder.leaks(example) : [])).length;
}

function checkCalls({ messages, tools }: Conversation, report: Report): void {
  for (let turn = 0; turn < messages.length; turn++) {
    const message = messages[turn];
    const fail = (key: string, fault: Fault): void => report({ place: { turn, key }, ...fault });
    const { tool_calls: given = null, role } = message;
    if (given !== null && !Array.isArray(given))
      fail("tool_calls", { what: `"tool_calls" is ${kindOf(given)}, not a list.` });
    const calls = callsOf(message);
    if (calls.length > 0 && role !== "assistant") fail("tool_calls", { what: `A ${quote(role)} turn calls a tool.` });
    for (let index = 0; index < calls.length; index++) {
      const fault = callFault(calls[index], tools);
      if (fault) fail(callKey(message, index), fault);
    }
  }
  checkResults(messages, report);
}

interface OpenCall {
  id?: Json;
  name?: Json;
  place: Place;
}

const WRONG_RESULT = { why: "The model sees a result that belongs to another call.", severity: "warning" } as const;
const NO_RESULT = {
  what: "The conversation goes on with no result for this call.",
  why: "The model learns to make up what a tool returned.",
  fix: "Add a tool turn with the result.",
  severity: "warning",
} as const;

/** Each call has one result before the conversation goes on. A row may end on a call. */
function checkResults(messages: Message[], report: Report): void {
  let open: OpenCall[] = [];
  const made = new Set<Json | undefined>();
  for (let turn = 0; turn < messages.length; turn++) {
    const message = messages[turn];
    const calls = callsOf(message);
    const isResult = isToolResult(message.role);
    // Some loggers write calls that are made together as a turn each.
    const goesOn = !isResult && (calls.length === 0 || isToolResult(messages[turn - 1]?.role));
    if (goesOn && open.length > 0) {
      report({ ...NO_RESULT, place: open[0].place });
      open = [];
    }
    const ids = new Set<Json>();
    for (let index = 0; index < calls.length; index++) {
      const call = calls[index];
      const id = (isObject(call) && call.id) || undefined;
      const place = { turn, key: callKey(message, index) };
      if (id !== undefined && ids.has(id))
        report({
          ...WRONG_RESULT,
          what: `Two calls have the id ${quote(String(id))}.`,
          why: "Their results cannot be told apart.",
          place,
        });
      if (id !== undefined) ids.add(id);
      made.add(id);
      open.push({ id, name: functionOf(call)?.name, place });
    }
    if (!isResult) continue;
    const what = takeResult(message, open, made, messages[turn + 1], messages[turn - 1]);
    if (what)
      report({ ...WRONG_RESULT, what, place: { turn, key: message.tool_call_id ? "tool_call_id" : "content" } });
  }
}

/** Removes from `open` the calls that a result answers, or says why it answers none. `made` has the ids so far. */
function takeResult(
  result: Message,
  open: OpenCall[],
  made: Set<Json | undefined>,
  next?: Message,
  before?: Message,
): string | undefined {
  const { tool_call_id: id, name } = result;
  if (made.size === 0) {
    // With no structured call, the answer before it may hold the call as text. `role-order` has the other cases.
    const isPlain = before?.role === "assistant" && !/[{(<[`]|Action/.test(contentText(before));
    return isPlain ? "The result follows an answer that calls no tool." : undefined;
  }
  const isById = typeof id === "string" && id !== "" && (made.size > 1 || !made.has(undefined));
  const byName = open.findIndex((call) => call.name === name);
  const index = isById ? open.findIndex((call) => call.id === id) : Math.max(byName, 0);
  const [call] = open.splice(Math.max(index, 0), 1);
  if (isById && index < 0)
    return `The result answers the call ${quote(id)}, which ${made.has(id) ? "has been answered" : "no earlier turn makes"}.`;
  if (!call) return "There are more results than calls.";
  if (typeof name === "string" && name !== "" && typeof call.name === "string" && !name.endsWith(call.name))
    return `The result is named ${quote(name)}, but the call is of ${quote(call.name)}.`;
  // ShareGPT's rows give the results of several calls in one turn, as a list or a line each.
  if (!isById && !isToolResult(next?.role ?? "") && /^\s*\[|\n/.test(contentText(result))) open.length = 0;
  return undefined;
}

function callFault(call: Json, tools: JsonObject[] | undefined): Fault | undefined {
  const { name, arguments: given = null } = functionOf(call) ?? {};
  if (typeof name !== "string" || name === "") return { what: "The call has no function name." };
  const values = typeof given === "string" ? tryParseJson(given) : (given ?? {});
  if (values === undefined) return { what: `The arguments of ${quote(name)} are not valid JSON.` };
  if (!isObject(values)) return { what: `The arguments of ${quote(name)} are ${kindOf(values)}, not an object.` };
  if (!tools?.length) return undefined;
  const tool = tools.map(functionOf).find((candidate) => candidate?.name === name);
  if (!tool) return { what: `${quote(name)} is called, but it is not among the row's tools.` };
  const required = isObject(tool.parameters) ? tool.parameters.required : undefined;
  const missing = Array.isArray(required)
    ? required.find((key) => typeof key === "string" && field(values, key) === undefined)
    : undefined;
  if (typeof missing !== "string") return undefined;
  return { what: `The call of ${quote(name)} lacks the required argument ${quote(missing)}.`, severity: "warning" };
}

/** The first arguments that are an object written as a string, which some templates print escaped or refuse. */
function firstStringArguments({ messages }: Conversation): { text: string; fault: Partial<Fault> } | undefined {
  for (const [turn, message] of messages.entries()) {
    for (const call of callsOf(message)) {
      const text = functionOf(call)?.arguments;
      if (typeof text === "string" && text.includes('"') && isObject(tryParseJson(text)))
        return { text, fault: { ...PARSE_ARGUMENTS, once: true, place: { turn, key: "tool_calls" } } };
    }
  }
  return undefined;
}
