// How each of the trainer's tool classes puts its strings together. The strings come from the user's own source.
import { isObject, type Json, objectOf } from "../../../json/value";
import { order } from "../../templates/compare";
import { raise } from "../../templates/errors";
import { braceFormat } from "../../templates/format";
import { strftime } from "../../templates/strftime";
import { asString, dumps, get, isTruthy, item, items, iterated, printed } from "./python-values";
import type { Text, ToolFormat } from "./template";

export interface Call {
  name: Json;
  args: Json;
}

/** One of the source's strings, with its fields filled in order. */
type Fill = (...fields: string[]) => string;

interface ToolClass {
  /** The module's constant that holds the prompt. */
  promptName?: string;
  /** How many fields each string of `tool_formatter` has. A source that differs is refused. */
  toolFields: number[];
  /** The same for `function_formatter`. */
  callFields: number[];
  tools(tools: Json, texts: Fill[], prompt: string, now: Date): string;
  calls(calls: Call[], texts: Fill[]): string;
}

const named = (text: string, fields: Record<string, string>): string =>
  braceFormat(text, [], new Map(Object.entries(fields)));
const prompted = (prompt: string, text: string): string => named(prompt, { tool_text: text });
const each = (tools: Json, write: (tool: Json) => string): string => iterated(tools).map(write).join("");

const isWrapped = (tool: Json): boolean => get(tool, "type") === "function";
const wrapped = (tool: Json): Json => (isWrapped(tool) ? tool : { type: "function", function: tool });
const unwrapped = (tool: Json, fallback: Json): Json => (isWrapped(tool) ? get(tool, "function", fallback) : tool);

const callObject = ({ name, args }: Call, key = "arguments"): Json =>
  objectOf([
    ["name", name],
    [key, args],
  ]);
const eachArgument = ({ args }: Call, write: (key: string, value: string) => string): string =>
  items(args)
    .map(([key, value]) => write(key, typeof value === "string" ? value : dumps(value)))
    .join("");

function isRequired(parameters: Json, name: string): boolean {
  const required = get(parameters, "required", []);
  return typeof required === "string" ? required.includes(name) : iterated(required).includes(name);
}

const defaultClass: ToolClass = {
  promptName: "DEFAULT_TOOL_PROMPT",
  toolFields: [0, 0, 0, 0, 0, 0, 0],
  callFields: [0, 2],
  tools(given, [required, choices, betweenChoices, elements, parameterLine, toolLines, betweenNames], prompt) {
    const tools = iterated(given).map((tool) => unwrapped(tool, ""));
    const describe = (parameters: Json, name: string, schema: Json): string => {
      const [allowed, element] = [get(schema, "enum"), get(schema, "items")];
      return named(parameterLine(), {
        name,
        type: printed(get(schema, "type", "")),
        required: isRequired(parameters, name) ? required() : "",
        desc: printed(get(schema, "description", "")),
        enum: isTruthy(allowed)
          ? braceFormat(choices(), [iterated(allowed).map(asString).join(betweenChoices())], undefined)
          : "",
        items: isTruthy(element) ? braceFormat(elements(), [printed(get(element, "type", ""))], undefined) : "",
      });
    };
    const text = each(tools, (tool) => {
      const parameters = item(tool, "parameters");
      const lines = items(item(parameters, "properties")).map(([name, schema]) => describe(parameters, name, schema));
      const [name, desc] = [item(tool, "name"), get(tool, "description", "")].map(printed);
      return named(toolLines(), { name, desc, args: lines.join("") });
    });
    const names = tools.map((tool) => asString(item(tool, "name"))).join(betweenNames());
    return named(prompt, { tool_text: text, tool_names: names });
  },
  calls: (calls, [between, call]) => calls.map(({ name, args }) => call(printed(name), dumps(args))).join(between()),
};

const qwenClass: ToolClass = {
  promptName: "QWEN_TOOL_PROMPT",
  toolFields: [0],
  callFields: [0, 1],
  tools: (tools, [before], prompt) =>
    prompted(
      prompt,
      each(tools, (tool) => before() + dumps(wrapped(tool))),
    ),
  calls: (calls, [between, block]) => calls.map((call) => block(dumps(callObject(call)))).join(between()),
};

const gemma4Class: ToolClass = {
  toolFields: [1, 1, 2, 0, 1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 0, 0],
  callFields: [1, 1, 2, 0, 0, 0, 0, 0, 0, 1, 0, 2, 0, 0],
  tools(tools, texts) {
    const [about, typed, property, , head, open, summary, properties, , quoted, required, kind] = texts;
    const [parametersPart, resultAbout, resultKind, resultPart, close, between] = texts.slice(12);
    const present = (owner: Json, parts: Record<string, (value: Json) => string>): string =>
      Object.entries(parts)
        .flatMap(([key, write]) => (isTruthy(get(owner, key)) ? [write(get(owner, key))] : []))
        .join(",");
    const upper = (value: Json): string => printed(value).toUpperCase();
    const describe = ([name, schema]: [string, Json]): string =>
      property(name, present(schema, { description: (it) => about(printed(it)), type: (it) => typed(upper(it)) }));
    const declare = (tool: Json): string => {
      let text = head(printed(item(tool, "name"))) + open() + summary(printed(get(tool, "description", "")));
      const [parameters, result] = [get(tool, "parameters"), get(tool, "response")];
      if (isTruthy(parameters))
        text += parametersPart(
          present(parameters, {
            properties: (it) => properties(items(it).map(describe).join(",")),
            required: (it) => required(Array.from(iterated(it), (name) => quoted(printed(name))).join(",")),
            type: (it) => kind(upper(it)),
          }),
        );
      if (isTruthy(result)) {
        const parts = [present(result, { description: (it) => resultAbout(printed(it)) })];
        if (upper(get(result, "type", "")) === "OBJECT") parts.push(resultKind("OBJECT"));
        text += resultPart(parts.filter(Boolean).join(","));
      }
      return text + close();
    };
    return Array.from(iterated(tools), (tool) => declare(unwrapped(tool, tool))).join(between());
  },
  calls(calls, texts) {
    const [quoted, , entry] = texts;
    const [head, open, , , close] = texts.slice(9);
    const entries = (object: Json): string =>
      items(object)
        .sort(([a], [b]) => order(a, b))
        .map(([key, value]) => entry(key, write(value)))
        .join(",");
    const write = (value: Json): string => {
      if (typeof value === "string") return quoted(value);
      if (Array.isArray(value)) return `[${value.map(write).join(",")}]`;
      if (isObject(value)) return `{${entries(value)}}`;
      return value === null || typeof value === "boolean" ? String(value) : printed(value);
    };
    const body = (args: Json): string =>
      isObject(args) ? entries(args) : typeof args === "string" ? args : write(args);
    return calls.map(({ name, args }) => head(printed(name)) + open() + body(args) + close()).join("");
  },
};

export const TOOL_CLASSES: Record<string, ToolClass> = {
  DefaultToolUtils: defaultClass,
  Gemma4ToolUtils: gemma4Class,
  QwenToolUtils: qwenClass,
  GLM4ToolUtils: {
    promptName: "GLM4_TOOL_PROMPT",
    toolFields: [0],
    callFields: [0, 2],
    tools: (tools, [section], prompt) =>
      prompted(
        prompt,
        each(tools, (given) => {
          const tool = unwrapped(given, "");
          return named(section(), { name: printed(item(tool, "name")), body: dumps(tool, 4) });
        }),
      ),
    calls: (calls, [, call]) =>
      calls.length === 1
        ? call(printed(calls[0].name), dumps(calls[0].args))
        : raise("ValueError", `this tool format takes one call in a turn, and the turn has ${calls.length}`),
  },
  GLM4MOEToolUtils: {
    ...qwenClass,
    promptName: "GLM4_MOE_TOOL_PROMPT",
    callFields: [0, 0, 0, 0, 0, 0],
    calls: (calls, [open, keyOpen, keyClose, valueOpen, valueClose, between]) =>
      calls
        .map(
          (call) =>
            open() +
            asString(call.name) +
            eachArgument(call, (key, value) => keyOpen() + key + keyClose() + valueOpen() + value + valueClose()),
        )
        .join(between()),
  },
  LingToolUtils: {
    ...qwenClass,
    promptName: "LING_TOOL_PROMPT",
    toolFields: [0, 0, 0],
    tools: (tools, texts, prompt, now) => qwenClass.tools(tools, texts, prompt, now) + texts[1]() + texts[2](),
  },
  Llama3ToolUtils: {
    promptName: "LLAMA3_TOOL_PROMPT",
    toolFields: [0, 0],
    callFields: [],
    tools: (tools, [date, after], prompt, now) =>
      named(prompt, {
        date: strftime(date(), now),
        tool_text: each(tools, (tool) => dumps(wrapped(tool), 4) + after()),
      }),
    calls(calls) {
      const objects = calls.map((call) => callObject(call, "parameters"));
      return dumps(objects.length === 1 ? objects[0] : objects);
    },
  },
  LFM2ToolUtils: {
    promptName: "LFM2_TOOL_PROMPT",
    toolFields: [],
    callFields: [2, 2, 2, 1],
    tools: (tools, _, prompt) => prompted(prompt, dumps(iterated(tools).map((tool) => unwrapped(tool, tool)))),
    calls(calls, [text, other, call, block]) {
      const write = ([key, value]: [string, Json]): string =>
        typeof value === "string" ? text(key, value) : other(key, dumps(value));
      return block(calls.map(({ name, args }) => call(printed(name), items(args).map(write).join(", "))).join(", "));
    },
  },
  MiniMaxM1ToolUtils: {
    promptName: "MINIMAX_M1_TOOL_PROMPT",
    toolFields: [0],
    callFields: [0, 0, 0],
    tools: (tools, [after], prompt) =>
      prompted(
        prompt,
        each(tools, (tool) => dumps(unwrapped(tool, "")) + after()),
      ),
    calls: (calls, [open, between, close]) =>
      open() + calls.map((call) => dumps(callObject(call))).join(between()) + close(),
  },
  MiniMaxM2ToolUtils: {
    promptName: "MINIMAX_M2_TOOL_PROMPT",
    toolFields: [0, 0],
    callFields: [1, 1, 0, 0, 0],
    tools: (tools, [open, close], prompt) =>
      prompted(
        prompt,
        each(tools, (tool) => open() + dumps(unwrapped(tool, "")) + close()),
      ),
    calls: (calls, [open, keyOpen, keyClose, close, between]) =>
      calls
        .map(
          (call) =>
            open(printed(call.name)) + eachArgument(call, (key, value) => keyOpen(key) + value + keyClose()) + close(),
        )
        .join(between()),
  },
  MistralToolUtils: {
    toolFields: [0, 0],
    callFields: [],
    tools: (tools, [open, close]) => open() + dumps(iterated(tools).map(wrapped)) + close(),
    calls: (calls) => dumps(calls.map((call) => callObject(call))),
  },
  Qwen35ToolUtils: {
    promptName: "QWEN35_TOOL_PROMPT",
    toolFields: [0],
    callFields: [1, 1, 1, 0, 0],
    tools: (tools, [before], prompt) =>
      prompted(
        prompt,
        each(tools, (tool) => before() + dumps(unwrapped(tool, tool))),
      ),
    calls: (calls, [open, keyOpen, valueLines, close, between]) =>
      calls
        .map(
          (call) =>
            open(printed(call.name)) + eachArgument(call, (key, value) => keyOpen(key) + valueLines(value)) + close(),
        )
        .join(between()),
  },
  SeedToolUtils: {
    promptName: "SEED_TOOL_PROMPT",
    toolFields: [0],
    callFields: [0, 0, 0, 0, 0, 0],
    tools: (tools, [before], prompt) => prompted(prompt, before() + dumps(tools)),
    calls: (calls, [open, keyOpen, keyClose, valueClose, close, between]) =>
      calls
        .map(
          (call) =>
            open() +
            asString(call.name) +
            eachArgument(call, (key, value) => keyOpen() + key + keyClose() + value + valueClose()) +
            close(),
        )
        .join(between()),
  },
};

function fills(texts: Text[]): Fill[] {
  return texts.map(
    (parts) =>
      (...fields) =>
        parts.reduce((text, part, index) => text + fields[index - 1] + part),
  );
}

export function toolsText({ className, toolTexts, prompt }: ToolFormat, tools: Json, now: Date): string {
  return iterated(tools).length === 0 ? "" : TOOL_CLASSES[className].tools(tools, fills(toolTexts), prompt, now);
}

export function callsText({ className, callTexts }: ToolFormat, calls: Call[]): string {
  return TOOL_CLASSES[className].calls(calls, fills(callTexts));
}
