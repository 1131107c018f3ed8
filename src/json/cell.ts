import { JsonSyntaxError, parseJson } from "./parse";
import type { Json } from "./value";

/** A list or object that a string holds, as JSON or as the Python literal that pandas writes. */
export function parseCell(text: string): Json | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  return tryParseJson(text) ?? tryParseJson(pythonLiteralAsJson(text));
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return undefined;
    throw error;
  }
}

const WORDS: Record<string, string> = { True: "true", False: "false", None: "null", nan: "NaN", inf: "Infinity" };
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b", f: "\f", v: "\v" };
const TOKEN = /['"]|array\(|,\s*dtype=[\w<'"]+\)|[()[\]{},:]|[^\s'"()[\]{},:]+/g;

/** Respells `repr` of lists, tuples, dicts and NumPy arrays. What is no literal comes out as invalid JSON. */
function pythonLiteralAsJson(text: string): string {
  let json = "";
  let afterValue = false;
  const closers: string[] = [];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [token] = match;
    if (token === "," || token === ":") {
      // A comma is put back before the next value: NumPy prints none, and a tuple may end in one.
      if (token === ":") [json, afterValue] = [`${json}:`, false];
    } else if (token.endsWith(")") || token === "]" || token === "}") {
      json += token.endsWith(")") ? (closers.pop() ?? token) : token;
      afterValue = true;
    } else {
      if (afterValue) json += ",";
      afterValue = !/[([{]$/.test(token);
      if (token === "'" || token === '"') {
        const end = endOfString(text, match.index);
        if (end < 0) return "";
        json += JSON.stringify(unescapePython(text.slice(match.index + 1, end)));
        TOKEN.lastIndex = end + 1;
      } else if (token.endsWith("(")) {
        json += token === "(" ? "[" : "";
        closers.push(token === "(" ? "]" : "");
      } else json += Object.hasOwn(WORDS, token) ? WORDS[token] : token;
    }
  }
  return json;
}

function endOfString(text: string, start: number): number {
  for (let index = start + 1; index < text.length; index++) {
    if (text[index] === "\\") index++;
    else if (text[index] === text[start]) return index;
  }
  return -1;
}

function unescapePython(body: string): string {
  return body.replace(
    /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[\\'"nrtabfv])/g,
    (_, code: string) => {
      if (code.length > 1) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
      return ESCAPES[code] ?? code;
    },
  );
}
