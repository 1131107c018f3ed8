import { tryParseJson } from "../../../json/cell";
import { field, isObject, type Json, type JsonObject, kindOf } from "../../../json/value";
import { callsOf, functionOf } from "../../records/calls";
import type { Conversation } from "../../records/record";
import { parseToolArguments } from "../../records/rewrite";
import { isToolResult } from "../passages";
import { defineRule, type Fault, quote, type Report } from "../rule";

export const PARSE_ARGUMENTS = "Parse the strings with tokenloom convert --parse-tool-arguments.";

export default defineRule({
  code: "bad-tool-call",
  rank: 80,
  severity: "error",
  summary: "A tool call is malformed, or does not match the tools",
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
});

function checkCalls({ messages, tools }: Conversation, report: Report): void {
  let ids: Json[] = [];
  for (let turn = 0; turn < messages.length; turn++) {
    const message = messages[turn];
    const fail = (key: string, fault: Fault): void => report({ place: { turn, key }, ...fault });
    const { tool_calls: given = null, tool_call_id: answered, role } = message;
    if (given !== null && !Array.isArray(given))
      fail("tool_calls", { what: `"tool_calls" is ${kindOf(given)}, not a list.` });
    if (isToolResult(role) && typeof answered === "string" && ids.length > 0 && !ids.includes(answered)) {
      fail("tool_call_id", {
        what: `The result answers the call ${quote(answered)}, which no earlier turn makes.`,
        why: "The model sees a result that belongs to another call.",
        severity: "warning",
      });
    }
    const calls = callsOf(message);
    if (calls.length === 0) continue;
    if (role !== "assistant") fail("tool_calls", { what: `A ${quote(role)} turn calls a tool.` });
    for (const [index, call] of calls.entries()) {
      const fault = callFault(call, tools);
      if (fault) fail(`tool_calls[${index}]`, fault);
    }
    ids = ids.concat(calls.flatMap((call) => (isObject(call) && call.id ? [call.id] : [])));
    // A row may end on a call. One that goes on must give the result.
    const next = messages[turn + 1];
    if (next && !isToolResult(next.role) && callsOf(next).length === 0) {
      fail("tool_calls", {
        what: "The conversation goes on with no result for this call.",
        why: "The model learns to make up what a tool returned.",
        fix: "Add a tool turn with the result.",
        severity: "warning",
      });
    }
  }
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
        return { text, fault: { fix: PARSE_ARGUMENTS, once: true, place: { turn, key: "tool_calls" } } };
    }
  }
  return undefined;
}
