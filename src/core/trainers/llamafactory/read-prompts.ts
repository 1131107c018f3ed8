// The trainer's prompts, from `data/tool_utils.py` and `data/converter.py`.
import { assignedTo, calleeOf, definitionAt, type PythonScope, type PythonValue, stringOf } from "../python-source";
import type { OpenAiTexts } from "./rows";
import type { Text, ToolFormat, Unread } from "./template";
import { TOOL_CLASSES } from "./tool-formats";

/** Each format's name with its class, or nothing if the table of formats is not a literal. */
export function toolFormatNames(module: PythonScope): Map<string, string> {
  const table = assignedTo(module, "TOOLS");
  return new Map(
    (table?.kind === "dict" ? table.entries : []).map(([name, made]) => [
      stringOf(name) ?? "",
      (made.kind === "call" && calleeOf(made)) || "",
    ]),
  );
}

export function readToolFormat(module: PythonScope, name: string): ToolFormat | Unread {
  const className = toolFormatNames(module).get(name) ?? "";
  if (!Object.hasOwn(TOOL_CLASSES, className)) return { reason: `Tokenloom does not know the tool format "${name}".` };
  const { promptName, toolFields, callFields } = TOOL_CLASSES[className];
  const prompt = promptName ? stringOf(assignedTo(module, promptName)) : "";
  const toolTexts = textsOf(methodOf(module, className, "tool_formatter"), toolFields);
  const callTexts = textsOf(methodOf(module, className, "function_formatter"), callFields);
  return prompt !== undefined && toolTexts && callTexts
    ? { className, prompt, toolTexts, callTexts }
    : { reason: `The tool format "${name}" (${className}) is written otherwise than Tokenloom knows it.` };
}

function methodOf(module: PythonScope, className: string, name: string): PythonScope | undefined {
  const owner = definitionAt(module, className);
  return owner && (definitionAt(owner, name) ?? definitionAt(module, owner.bases[0], name));
}

/** A string that is one word, or empty, is a key and never reaches the text. */
const isKey = (value: PythonValue): boolean => /^\w*$/.test(stringOf(value) ?? " ");

function textsOf(method: PythonScope | undefined, numFields: number[]): Text[] | undefined {
  const texts = method
    ?.strings()
    .filter((value) => !isKey(value))
    .map(literalParts);
  return texts?.map((parts) => parts.length - 1).join() === numFields.join() ? texts : undefined;
}

function literalParts(value: PythonValue): Text {
  if (value.kind === "constant") return [String(value.value)];
  if (value.kind !== "f-string") return [];
  const parts = [""];
  for (const part of value.parts) {
    if (typeof part === "string") parts[parts.length - 1] += part;
    else parts.push("");
  }
  return parts;
}

export function readOpenAiTexts(module: PythonScope): OpenAiTexts | undefined {
  const convert = definitionAt(module, "OpenAIDatasetConverter", "__call__");
  const [joined, system] = ["_content", "short_system_prompt"].map((name) => convert && assignedTo(convert, name));
  if (!convert || !joined || !system) return undefined;
  const strings = convert.strings().filter((value) => !isKey(value));
  const betweenResults = stringOf(strings.find(({ line }) => line === joined.line));
  const addedSystem = stringOf(system);
  const modes = strings.flatMap((value) => (value.line > system.line && stringOf(value)?.trim()) || []);
  if (betweenResults === undefined || addedSystem === undefined) return undefined;
  return { betweenResults, addedSystem, modes };
}
