// Finds chat templates in files.
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { InputError, messageOf } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import type { TemplateSource } from "../core/encode/spec";
import type { Watch } from "../core/tokenizer/locate";
import { ggufParts, isGguf, readGgufHeader } from "../io/gguf";
import { parseJson } from "../json/parse";
import { entriesOf, isObject, type Json } from "../json/value";

/** A tokenizer_config.json lists every added token, and can have several megabytes. */
const MAX_FILE_SIZE_IN_BYTES = 64e6;
const GGUF_KEY = "tokenizer.chat_template";

export interface FoundTemplates {
  templates: TemplateSource[];
  warnings: Problem[];
}

function unusable(file: string, message: string, fix?: string): InputError {
  return new InputError({ code: "invalid-template", message, fix, at: { file } });
}

/** Nothing for a file that is not there. */
async function textOf(file: string): Promise<string | undefined> {
  const stats = await stat(file).catch(() => undefined);
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_FILE_SIZE_IN_BYTES) throw unusable(file, "The file is too large to be a chat template.");
  const bytes = await readFile(file);
  try {
    // Python keeps a byte order mark too, and so the model sees it.
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw unusable(file, "The file is not UTF-8 text.", "A chat template is a .jinja, .json or .gguf file.");
  }
}

async function fromJinja(file: string, name = "default"): Promise<TemplateSource[]> {
  const source = await textOf(file);
  return source === undefined ? [] : [{ name, source, file, isWholeFile: true }];
}

function named(entries: [Json | undefined, Json | undefined][], file: string): TemplateSource[] {
  return entries.map(([name, source]) => {
    if (typeof name === "string" && typeof source === "string") return { name, source, file, isWholeFile: false };
    throw unusable(file, '"chat_template" is neither a string nor a list of objects with "name" and "template".');
  });
}

async function fromJson(file: string): Promise<TemplateSource[]> {
  const text = await textOf(file);
  if (!text?.includes("chat_template")) return [];
  let config: Json;
  try {
    config = parseJson(text.replace(/^\ufeff/, ""));
  } catch (error) {
    throw unusable(file, `The file is not valid JSON: ${messageOf(error)}.`);
  }
  const given = isObject(config) ? (config.chat_template ?? []) : [];
  if (!Array.isArray(given)) return named(isObject(given) ? entriesOf(given) : [["default", given]], file);
  return named(
    given.map((entry) => (isObject(entry) ? [entry.name, entry.template] : [null, null])),
    file,
  );
}

export function templatesInGguf(file: string): TemplateSource[] {
  const { values } = readGgufHeader(ggufParts(file)[0], { mayLackWeights: true });
  const entries = [...values].filter(([key]) => key === GGUF_KEY || key.startsWith(`${GGUF_KEY}.`));
  return named(
    entries.map(([key, source]) => [key.slice(GGUF_KEY.length + 1) || "default", source as Json]),
    file,
  );
}

/** As in transformers, .jinja files come before the config's templates. A processor reads `chat_template.json` first. */
export async function templatesInFolder(folder: string, watch: Watch, hasProcessor = false): Promise<FoundTemplates> {
  const more = watch(join(folder, "additional_chat_templates"));
  const names = (await readdir(more).catch(() => [])).filter((name) => name.endsWith(".jinja")).sort();
  const [inConfig, inJson, ...inFiles] = await Promise.all([
    fromJson(watch(join(folder, "tokenizer_config.json"))),
    fromJson(watch(join(folder, "chat_template.json"))),
    fromJinja(watch(join(folder, "chat_template.jinja"))),
    ...names.map((name) => fromJinja(watch(join(more, name)), basename(name, ".jinja"))),
  ]);
  // A processor's template is meant to differ from the tokenizer's.
  const inOrder = hasProcessor && inJson.length > 0 ? [inJson, inFiles.flat()] : [inFiles.flat(), inConfig, inJson];
  const [templates = [], ...hidden] = inOrder.filter((found) => found.length > 0);
  const warnings = templates.flatMap(({ name, source, file }): Problem[] => {
    const other = hidden.flat().find((template) => template.name === name && template.source.trim() !== source.trim());
    if (!other) return [];
    const message = `This chat template differs from the one in ${basename(other.file)}. transformers uses this one, but some servers read the other.`;
    return [{ code: "templates-differ", severity: "warning", message, fix: "Keep one of them.", at: { file } }];
  });
  return { templates, warnings };
}

/** What `--template` names. */
export async function templatesAt(path: string, watch: Watch): Promise<FoundTemplates> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats)
    throw unusable(path, "There is no such template file.", "Give the path of a .jinja, .json or .gguf file.");
  const extension = extname(path).toLowerCase();
  const read = isGguf(path) ? templatesInGguf : extension === ".json" ? fromJson : fromJinja;
  const found = stats.isDirectory()
    ? await templatesInFolder(path, watch)
    : { templates: await read(watch(path)), warnings: [] };
  if (found.templates.length === 0)
    throw unusable(path, "There is no chat template here.", "Base models often have none: take the instruct model's.");
  return found;
}
