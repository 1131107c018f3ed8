// Reads YAML, and JSON with it, as PyYAML does: `yes` is true, `<<` merges, and the last of two equal keys counts.
import { isMap, isScalar, isSeq, LineCounter, parseDocument, type Tags } from "yaml";
import { InputError, messageOf, refuseOption } from "../../contracts/errors";
import { field, isObject, type Json, type JsonObject } from "../../json/value";
import { type ConfigState, Section } from "./config";
import type { TextFile } from "./profile";

/** YAML 1.1 also takes `y` and `n` for booleans, and PyYAML does not. Dates stay text. */
const customTags = (tags: Tags): Tags =>
  tags.flatMap((tag): Tags => {
    if (typeof tag === "string" || !("test" in tag) || !tag.test) return [tag];
    if (tag.tag.endsWith(":timestamp")) return [];
    return [tag.tag.endsWith(":bool") ? { ...tag, test: new RegExp(`(?=..)${tag.test.source}`) } : tag];
  });

const OPTIONS = { version: "1.1", uniqueKeys: false, prettyErrors: false, logLevel: "error", customTags } as const;

/** A second file, such as dataset_info.json, adds its unfollowed keys to those of `partOf`. */
export function parseConfig({ text, file }: TextFile, partOf?: Section): Section {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { ...OPTIONS, lineCounter });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const invalid = (cause: string, line: number, fix: string): InputError =>
    new InputError({
      code: "bad-trainer-config",
      message: `The config cannot be read: ${cause}.`,
      fix,
      at: { file, line },
    });
  const [error] = document.errors;
  if (error) {
    const fix = "Mend this line: indent with spaces, close quotes and brackets, and quote a value that holds a colon.";
    throw invalid(error.message.replace(/\.$/, ""), lineAt(Math.min(error.pos[0], text.trimEnd().length)), fix);
  }
  let values: unknown;
  try {
    values = document.toJS() ?? {};
    // An alias may hold itself.
    values = JSON.parse(JSON.stringify(values));
  } catch (cause) {
    throw invalid(messageOf(cause).split("\n")[0], 1, "Mend its anchors and aliases.");
  }
  if (!isObject(values)) throw invalid("it is not a mapping of keys to values", 1, "Write each line as key: value.");
  const lines = new Map<string, number>();
  const visit = (node: unknown, prefix: string): void => {
    const children = isMap(node)
      ? node.items.map(({ key, value }) => ({ name: isScalar(key) ? key.value : "", start: key, value }))
      : isSeq(node)
        ? node.items.map((value, name) => ({ name, start: value, value }))
        : [];
    for (const { name, start, value } of children) {
      lines.set(`${prefix}${name}`, lineAt((start as { range?: number[] } | null)?.range?.[0]));
      visit(value, `${prefix}${name}.`);
    }
  };
  visit(document.contents, "");
  const unfollowed: ConfigState["unfollowed"] = partOf?.state.unfollowed ?? new Map();
  return new Section(values, { file, lines, typed: new Map(), read: new Set(), unfollowed });
}

/** Lays `KEY=VALUE` over a config. The key may be a path, such as `datasets.0.type`. */
export function setTyped(config: Section, path: string, text: string): void {
  const names = path.split(".");
  if (names.some((name) => name === "" || name === "__proto__")) refuseOption(`"${path}" is no key that can be set.`);
  let holder = config.values;
  for (const [depth, name] of names.entries()) {
    if (Array.isArray(holder) && !(/^\d+$/.test(name) && Number(name) <= holder.length)) {
      const message = `${path} cannot be set: ${names.slice(0, depth).join(".")} is a list of ${holder.length}.`;
      refuseOption(message, "Name an item by its place, from 0.");
    }
    const inner = field(holder, name);
    if (depth === names.length - 1) holder[name] = typedValue(text);
    else if (!isObject(inner) && !Array.isArray(inner)) holder[name] = /^\d+$/.test(names[depth + 1]) ? [] : {};
    holder = holder[name] as JsonObject;
  }
  config.state.typed.set(path, text);
}

/** What is no number, boolean, null, quoted string, list or mapping in braces stays as typed, white space and all. */
function typedValue(text: string): Json {
  if (/^(None|null|~)$/.test(text)) return null;
  if (!/^(["'[{]|[\w.+-]+$)/.test(text)) return text;
  const document = parseDocument(text, OPTIONS);
  try {
    return document.errors.length > 0 ? text : JSON.parse(JSON.stringify(document.toJS()));
  } catch {
    return text;
  }
}
