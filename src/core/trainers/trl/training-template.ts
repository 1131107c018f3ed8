// With `assistant_only_loss`, TRL swaps a template that it knows for a marked one of its own. Its source says which.
import { InputError } from "../../../contracts/errors";
import type { TemplateSource } from "../../encode/spec";
import type { PlanContext, TextFile, TrainerFiles } from "../profile";

const SOURCE = "chat_template_utils.py";
const KEY = "assistant_only_loss";

const comparable = (text: string): string => text.replace(/\n$/, "");

/** Nothing if the model's own templates stay. */
export async function trainingTemplates(
  templates: TemplateSource[],
  { config, files, warn }: PlanContext,
): Promise<TemplateSource[] | undefined> {
  const own = templates.find(({ name }) => name === "default");
  if (!own) return undefined;
  const isMarked = /\{%-?\s*generation\s*-?%\}/.test(own.source);
  const installed = await files(`the marked chat templates for ${KEY}`).catch((error) => {
    if (!isMarked || !(error instanceof InputError)) throw error;
    const message =
      "TRL's files were not found. The model's template is marked and is used, but TRL replaces a few such.";
    warn({ ...error.problem, severity: "info", message, at: config.at(KEY) });
  });
  const source = own.isWholeFile ? own.source.replace(/\r\n?/g, "\n") : own.source;
  const marked = installed && (await replacementsIn(installed)).get(comparable(source));
  if (marked) return [{ name: "default", source: marked.text, file: marked.file, isWholeFile: true }];
  if (isMarked) return undefined;
  return config.fail(
    KEY,
    `TRL will stop: ${KEY} needs {% generation %} blocks. This chat template has none, and TRL has no marked version of it.`,
    "Set chat_template_path to a template that has them, or write the rows as prompt and completion.",
  );
}

/** The marked templates, by the text that each replaces, without its last line break. */
export async function replacementsIn(installed: TrainerFiles): Promise<Map<string, TextFile>> {
  const replacements = new Map<string, TextFile>();
  const source = await installed.read(SOURCE);
  if (!source) return replacements;
  const { assignedTo, definitionAt, readPython, stringOf } = await import("../python-source");
  const module = readPython(source.text);
  const templateNamed = async (name: string): Promise<TextFile | undefined> => {
    const value = assignedTo(module, name);
    // Older releases hold the text in the source.
    const text = stringOf(value);
    if (text !== undefined) return { text, file: source.file };
    const reader = value?.kind === "call" && value.callee.kind === "code" ? value.callee.source : "";
    const file = /["']([\w.-]+\.jinja)["']/.exec(reader)?.[1];
    return file === undefined ? undefined : installed.read(`chat_templates/${file}`);
  };
  for (const { condition, value } of definitionAt(module, "get_training_chat_template")?.earlyReturns ?? []) {
    const marked = value.kind === "name" ? await templateNamed(value.name) : undefined;
    if (!marked) continue;
    for (const name of condition.match(/\w+_chat_template\b/g) ?? []) {
      const known = await templateNamed(name);
      if (known && !replacements.has(comparable(known.text))) replacements.set(comparable(known.text), marked);
    }
  }
  return replacements;
}
