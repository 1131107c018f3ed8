// What a value of `chat_template` stands for.
import type { TemplateSource } from "../../encode/spec";
import type { Section } from "../config";
import type { PlanContext } from "../profile";
import type { TemplateChoice } from "./settings";

const FOLDER = "utils/chat_templates/templates";
const FALLBACK = "tokenizer_default_fallback_";

/** Python reads a file's line endings as `\n`. */
const wholeFile = ({ text, file }: { text: string; file: string }): TemplateSource[] => [
  { name: "default", source: text.replace(/\r\n?/g, "\n"), file, isWholeFile: true },
];

/** `section` holds the key, and `own` is the tokenizer's template at that point. */
export async function chooseTemplate(
  { name, jinja }: TemplateChoice,
  section: Section,
  own: TemplateSource[],
  context: PlanContext,
): Promise<TemplateSource[]> {
  if (name === "tokenizer_default" || (name.startsWith(FALLBACK) && own.length > 0)) return own;
  if (name === "jinja") {
    if (!jinja)
      section.fail("chat_template", "chat_template is jinja, and there is no template.", "Add chat_template_jinja.");
    if (/\{[{%]/.test(jinja)) return [{ name: "default", source: jinja, file: section.at().file, isWholeFile: false }];
    const path = context.locate(jinja);
    const file = path && (await context.readText(path));
    if (file) return wholeFile(file);
    const message = `${jinja} is neither a file nor Jinja. axolotl would train on these words in place of every row.`;
    return section.fail("chat_template_jinja", message, "Correct the path.", "unknown-template-name");
  }
  const wanted = name.replace(FALLBACK, "");
  const files = await context.files(`the template ${wanted}`);
  const names = (await files.list(FOLDER)).filter((file) => file.endsWith(".jinja")).map((file) => file.slice(0, -6));
  const file = names.includes(wanted) && (await files.read(`${FOLDER}/${wanted}.jinja`));
  if (file) return wholeFile(file);
  const fix = `Use tokenizer_default, jinja, or one of: ${names.join(", ")}.`;
  return section.fail("chat_template", `axolotl has no chat template named ${wanted}.`, fix, "unknown-template-name");
}
