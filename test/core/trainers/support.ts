import { renderJob } from "../../../src/contracts/render";
import { jsonl, scratchFile, scratchFolder } from "../../support/files";
import { runJobHere } from "../../support/job";

export const chat = (...contents: string[]) => ({
  messages: contents.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
});

/** A folder with these files. A list is written as lines. */
export function folderWith(files: Record<string, string | object[]>): string {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files))
    scratchFile(name, typeof content === "string" ? content : jsonl(content), folder);
  return folder;
}

export const dataFile = (rows: object[]): string => scratchFile("rows.jsonl", jsonl(rows));

/** `render` with the built-in tokenizer. `trained` has each line's trained texts. */
export async function render(options: object, environment?: object) {
  const { lines, result, warnings } = await runJobHere(renderJob, options, environment);
  const trained = lines.map(({ text, trained_spans }) =>
    trained_spans.map(([start, end]) => [...text].slice(start, end).join("")),
  );
  return { lines, trained, result, warnings };
}

export const PLAIN_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}";

/** Stands in for an installed TRL that has a marked version of `PLAIN_TEMPLATE`. Paths count from site-packages. */
export const trlFiles = (version = "1.20.0"): Record<string, string> => ({
  [`trl-${version}.dist-info/METADATA`]: "",
  "trl/__init__.py": "",
  "trl/chat_template_utils.py": `
other_chat_template = "unrelated"
plain_chat_template = (FOLDER / "a.jinja").read_text()
plain_marked_chat_template = (FOLDER / "b.jinja").read_text()
def get_training_chat_template(tokenizer):
    if tokenizer.chat_template == other_chat_template:
        return other_chat_template
    if tokenizer.chat_template in (missing_chat_template, plain_chat_template):
        return plain_marked_chat_template
`,
  "trl/chat_templates/a.jinja": `${PLAIN_TEMPLATE}\n`,
  "trl/chat_templates/b.jinja":
    "{% for m in messages %}{{ m.role }}>\n{% if m.role == 'assistant' %}{% generation %}{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}<|im_end|>{% endfor %}",
});
