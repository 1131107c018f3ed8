// The content blocks of Anthropic, OpenAI's Responses, Gemini, Bedrock and LLaMA-Factory, as what each one means.
import { parseCell } from "../../json/cell";
import { stringifyJson } from "../../json/stringify";
import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import { mediaKindOfMimeType, mediaKindOfPart, mediaPart, sourceIn } from "./media";
import { RowFault } from "./row-fault";

/** Whose way of writing turns, where that is not the way that chat templates read. */
export type Dialect = "anthropic" | "openai_responses" | "gemini" | "bedrock" | "swift";

/** `path` is its place in the row. */
export type Block = { path: string } & (
  | { kind: "text" | "reasoning"; text: string }
  | { kind: "call"; call: JsonObject }
  | { kind: "result"; fields: [string, Json][]; blocks: Block[] }
  /** Media, or a part of a type that is not known. */
  | { kind: "part"; part: Json }
);

const GEMINI_KEYS = /^(function_?call|function_?response|inline_?data|file_?data|thought)$/i;
const BEDROCK_KEYS = /^(text|toolUse|toolResult|reasoningContent|guardContent|cachePoint|image|video|audio|document)$/;
const RESPONSES_TYPES = /^(input_(text|image|file)|output_text)$/;

/** A table gives every part the keys of all the others, as null. */
function filledKeys(part: JsonObject): string[] {
  return entriesOf(part).flatMap(([key, value]) => (value === null ? [] : [key]));
}

/** Nothing for the parts of OpenAI's chat and of transformers, which templates read as they are. */
export function dialectOfPart(part: Json): Dialect | undefined {
  if (!isObject(part)) return undefined;
  const { type } = part;
  if (typeof type === "string") {
    if (type === "text") return undefined;
    if (type === "tool_call" && typeof part.name === "string") return "anthropic";
    if (RESPONSES_TYPES.test(type)) return "openai_responses";
    const isMarked = type === "thinking" ? typeof part.signature === "string" : isObject(part.source);
    return isMarked || /tool_(use|result)$|^redacted_thinking$/.test(type) ? "anthropic" : undefined;
  }
  const keys = filledKeys(part);
  if (keys.some((key) => GEMINI_KEYS.test(key))) return "gemini";
  return keys.length === 1 && BEDROCK_KEYS.test(keys[0]) ? "bedrock" : undefined;
}

/** LLaMA-Factory's `{type, value}`. */
export function isValuePart(part: Json): part is { type: string; value: string } {
  return (
    isObject(part) &&
    typeof part.value === "string" &&
    /^(text|reasoning|tool_call|(image|audio|video)_url)$/.test(String(part.type))
  );
}

/** Whether a string looks like blocks, as a CSV cell holds them. */
export function holdsBlocks(text: string): boolean {
  return /^\s*(\[\s*)?\{\s*["'](text|type|parts|role)["']/.test(text);
}

/** A text, one block or a list of blocks. */
export function readBlocks(content: Json | undefined, path: string): Block[] {
  if (content === undefined || content === null) return [];
  if (!Array.isArray(content)) return readBlock(content, path);
  return content.flatMap((part, index) => readBlock(part, `${path}[${index}]`));
}

function readBlock(part: Json, path: string): Block[] {
  if (typeof part === "string") return [{ kind: "text", text: part, path }];
  if (!isObject(part)) return [{ kind: "part", part, path }];
  if (isValuePart(part) && part.type === "tool_call") return readCalls(part.value, path);
  if (isValuePart(part) && (part.type === "text" || part.type === "reasoning"))
    return [{ kind: part.type, text: part.value, path }];
  return typeof part.type === "string" ? readTyped(part, part.type, path) : readKeyed(part, path);
}

function readTyped(part: JsonObject, type: string, path: string): Block[] {
  const text = type === "refusal" ? part.refusal : type === "thinking" ? part.thinking : part.text;
  if (typeof text === "string") {
    if (/^(thinking|reasoning|reasoning_text|summary_text)$/.test(type)) return [{ kind: "reasoning", text, path }];
    const hasOwnLoss = (part.train ?? part.weight ?? null) !== null;
    if (/^((in|out)put_)?text$|^refusal$/.test(type) && !hasOwnLoss) return [{ kind: "text", text, path }];
  }
  if (type.endsWith("tool_use")) return [callBlock(part.id, part.name, part.input, path)];
  // As LangChain and Azure's agents write it.
  if (type === "tool_call" && typeof part.name === "string")
    return [callBlock(part.id ?? part.tool_call_id, part.name, part.args ?? part.arguments, path)];
  const resultKey = ["content", "tool_result", "output", "result"].find((key) => (part[key] ?? null) !== null);
  if (type.endsWith("tool_result")) {
    const fields = { tool_call_id: part.tool_use_id, is_error: part.is_error || undefined };
    return [resultBlock(fields, part[resultKey ?? "content"], `${path}.${resultKey ?? "content"}`, path)];
  }
  if (type === "document" && isObject(part.source) && part.source.type === "text")
    return readBlocks(part.source.data, `${path}.source.data`);
  const kind = mediaKindOfPart(part);
  const isForeign = kind && (dialectOfPart(part) !== undefined || isValuePart(part));
  return [{ kind: "part", part: isForeign ? mediaPart(kind, sourceIn(part)) : part, path }];
}

/** Gemini and Bedrock tell a block's type by its key. Gemini takes `functionCall` and `function_call` alike. */
function readKeyed(part: JsonObject, path: string): Block[] {
  const keys = filledKeys(part).filter((key) => !/^(thought(_?signature)?|cachePoint|video_?metadata)$/i.test(key));
  return keys.flatMap((key): Block[] => {
    const value = part[key] as Json;
    const at = `${path}.${key}`;
    if (key === "text" && typeof value === "string")
      return [{ kind: part.thought === true ? "reasoning" : "text", text: value, path: at }];
    const unknown: Block[] = [
      {
        kind: "part",
        part: objectOf([
          ["type", key],
          [key, value],
        ]),
        path,
      },
    ];
    if (!isObject(value)) return unknown;
    switch (key.replace("_", "").toLowerCase()) {
      case "functioncall":
        return [callBlock(value.id, value.name, value.args, at)];
      case "tooluse":
        return [callBlock(value.toolUseId, value.name, value.input, at)];
      case "functionresponse": {
        const blocks = [...resultBlocks(value.response, `${at}.response`), ...readBlocks(value.parts, `${at}.parts`)];
        return [{ kind: "result", fields: given({ name: value.name, tool_call_id: value.id }), blocks, path: at }];
      }
      case "toolresult": {
        const fields = { tool_call_id: value.toolUseId, is_error: value.status === "error" || undefined };
        return [resultBlock(fields, value.content, `${at}.content`, at)];
      }
      case "reasoningcontent":
        return isObject(value.reasoningText) && typeof value.reasoningText.text === "string"
          ? [{ kind: "reasoning", text: value.reasoningText.text, path: `${at}.reasoningText.text` }]
          : unknown;
      case "guardcontent":
        return isObject(value.text) ? readBlocks(value.text.text, `${at}.text.text`) : readKeyed(value, at);
      case "inlinedata":
      case "filedata": {
        const source = sourceIn(value.fileUri ?? value.file_uri ?? value);
        return [
          { kind: "part", part: mediaPart(mediaKindOfMimeType(value.mimeType ?? value.mime_type), source), path },
        ];
      }
      default: {
        const kind = mediaKindOfPart({ type: key });
        const mimeType = typeof value.format === "string" && kind !== "file" ? `${kind}/${value.format}` : undefined;
        return kind ? [{ kind: "part", part: mediaPart(kind, sourceIn(value, mimeType)), path }] : unknown;
      }
    }
  });
}

function given(fields: JsonObject): [string, Json][] {
  return entriesOf(fields).filter(([, value]) => value !== null);
}

/** Templates take arguments as an object. A string that holds none stays, for a check to name. */
export function callBlock(id: Json | undefined, name: Json | undefined, input: Json | undefined, path: string): Block {
  const parsed = typeof input === "string" ? parseCell(input) : undefined;
  const call = objectOf(given({ name, arguments: isObject(parsed) ? parsed : (input ?? {}) }));
  return { kind: "call", call: objectOf(given({ id, type: "function", function: call })), path };
}

/** One call or several, written as `{"name": …, "arguments": …}`. */
export function readCalls(value: Json, path: string): (Block & { kind: "call" })[] {
  const parsed = typeof value === "string" ? parseCell(value) : value;
  return (Array.isArray(parsed) ? parsed : [parsed]).map((call) => {
    if (isObject(call) && typeof call.name === "string")
      return { kind: "call", call: { type: "function", function: call }, path };
    throw new RowFault(
      path,
      `"${path}" holds no tool call that can be read.`,
      'Write it as {"name": …, "arguments": {…}}, or drop the row.',
    );
  });
}

export function resultBlock(fields: JsonObject, content: Json | undefined, contentPath: string, path: string): Block {
  return { kind: "result", fields: given(fields), blocks: resultBlocks(content, contentPath), path };
}

/** A tool may return any JSON, so a list counts as blocks only if each item is one that is known. */
function resultBlocks(content: Json | undefined, path: string): Block[] {
  if (content === undefined || content === null || typeof content === "string") return readBlocks(content, path);
  const isBlock = (item: Json): boolean =>
    isObject(item) && (item.type === "text" || Boolean(dialectOfPart(item) ?? mediaKindOfPart(item)));
  const isJsonBlock = (item: Json): item is { json: Json } => isObject(item) && filledKeys(item).join() === "json";
  if (!Array.isArray(content) || !content.every((item) => isBlock(item) || isJsonBlock(item)))
    return [{ kind: "text", text: resultText(content), path }];
  return content.flatMap((item, index): Block[] =>
    isJsonBlock(item)
      ? [{ kind: "text", text: resultText(item.json), path: `${path}[${index}].json` }]
      : readBlock(item, `${path}[${index}]`),
  );
}

/** With the spaces of Python's `json.dumps`, as ms-swift and the templates' `tojson` write it. */
function resultText(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(resultText).join(", ")}]`;
  if (!isObject(value)) return stringifyJson(value);
  return `{${entriesOf(value)
    .map(([key, item]) => `${JSON.stringify(key)}: ${resultText(item)}`)
    .join(", ")}}`;
}

/** An item of OpenAI's Responses that is no message. */
export function readItem(item: JsonObject, type: string, path: string): Block[] {
  const id = item.call_id ?? item.id;
  if (type === "reasoning") {
    // A summary stands in for the reasoning only where that is withheld.
    const key = readBlocks(item.content, path).length > 0 ? "content" : "summary";
    const blocks = readBlocks(item[key], `${path}.${key}`);
    return blocks.map((block, index) =>
      "text" in block ? { ...block, kind: "reasoning", text: (index > 0 ? "\n\n" : "") + block.text } : block,
    );
  }
  if (type.endsWith("_call_output")) return [resultBlock({ tool_call_id: id }, item.output, `${path}.output`, path)];
  if (type === "function_call") return [callBlock(id, item.name, item.arguments, path)];
  if (type === "custom_tool_call") return [callBlock(id, item.name, { input: item.input }, path)];
  if (type !== "mcp_call") return [{ kind: "part", part: item, path }];
  const result = resultBlock({ tool_call_id: id }, item.output ?? item.error, `${path}.output`, path);
  return [callBlock(id, item.name, item.arguments, path), result];
}
