// Finds a row's texts in a rendering, however the template has escaped them.
import { isObject, type Json, type JsonObject, keysOf, numberOf } from "../../json/value";
import { strip } from "../templates/strings";

/** Stretches that JSON, Python's `repr` and HTML all leave as they are, ASCII escapes aside. */
const UNESCAPED = /[^\s\p{C}"'\\<>&](?:[^\p{C}\p{Zl}\p{Zp}\xa0"'\\<>&]*[^\s\p{C}"'\\<>&])?/gu;

/** Where `part` ends in `text`, searching from `from`, or -1. */
export function findText(text: string, part: string, from: number): number {
  const start = text.indexOf(part, from);
  if (start >= 0) return start + part.length;
  let end = from;
  for (const [stretch] of part.matchAll(UNESCAPED)) {
    if (stretch.length === part.length && !/[^\0-~]/.test(part)) return -1;
    let spelling = stretch;
    let index = text.indexOf(spelling, end);
    if (index < 0 && text.includes("\\u", end)) {
      spelling = stretch.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
      index = text.indexOf(spelling, end);
    }
    if (index < 0) return -1;
    end = index + spelling.length;
  }
  return end;
}

/** The strings and whole numbers inside a value, stripped. Templates spell other values each in their own way. */
export function textsIn(value: Json | undefined, withKeys: boolean, texts: string[] = []): string[] {
  if (typeof value === "string") {
    const text = strip(value, "both");
    if (text !== "") texts.push(text);
  } else if (Array.isArray(value)) for (const item of value) textsIn(item, withKeys, texts);
  else if (isObject(value)) {
    for (const key of keysOf(value)) {
      if (value[key] === null || (!withKeys && key === "type")) continue;
      if (withKeys) texts.push(key);
      textsIn(value[key], withKeys, texts);
    }
  } else if (Number.isSafeInteger(numberOf(value))) texts.push(String(numberOf(value)));
  return texts;
}

/** What a tool tells the model: its name first, then descriptions, parameters' names and their allowed values. */
export function textsOfTool(tool: JsonObject): string[] {
  const texts = textsIn(tool.name, false);
  const addSchema = (schema: Json | undefined): void => {
    if (!isObject(schema)) return;
    if (typeof schema.description === "string") textsIn(schema.description, false, texts);
    textsIn(schema.enum, false, texts);
    const { properties } = schema;
    if (isObject(properties)) {
      for (const name of keysOf(properties)) {
        if (properties[name] === null) continue;
        texts.push(name);
        addSchema(properties[name]);
      }
    }
    addSchema(schema.parameters ?? schema.input_schema ?? schema.items);
  };
  addSchema(tool);
  return texts;
}
