// Training's prompt as fixed text between the turns, which is all that a Go template of Ollama's can be trusted with.
import { contentText } from "../../core/records/content";
import type { Conversation } from "../../core/records/record";
import { chatOf } from "./probes";
import type { Training } from "./training";

/** Contents that no template changes or writes itself. */
const MARK = "Qzx7Mark";

export interface TurnTexts {
  /** Before the first user message, with no system message. */
  start: string;
  /** Around a system message. Absent where training takes none. */
  system?: [string, string];
  beforeAnswer: string;
  afterAnswer: string;
  /** After the last user message. */
  end: string;
}

export function turnTextsOf(training: Training): TurnTexts | undefined {
  const gaps = (...roles: string[]): string[] | undefined => {
    const parts = training.promptOf(chatOf(...roles.map((role) => ({ role, content: MARK }))))?.text.split(MARK);
    return parts?.length === roles.length + 1 ? parts : undefined;
  };
  const [first, later, system] = [gaps("user"), gaps("user", "assistant", "user"), gaps("system", "user")];
  if (!first || !later) return undefined;
  return {
    start: first[0],
    system: system && [system[0], system[1]],
    beforeAnswer: later[1],
    afterAnswer: later[2],
    end: first[1],
  };
}

/** What Ollama makes of a conversation with `goTemplateOf(texts)`. */
export function renderTurns(texts: TurnTexts, { messages }: Conversation): string {
  const system = messages
    .filter(({ role }) => role === "system")
    .map(contentText)
    .join("\n\n");
  const [before, after] = texts.system ?? [texts.start, "\n\n"];
  let [text, last] = [system ? before + system + after : texts.start, ""];
  for (const message of messages.filter(({ role }) => role === "user" || role === "assistant")) {
    const gap =
      message.role === last
        ? "\n\n"
        : message.role === "assistant"
          ? texts.beforeAnswer
          : last
            ? texts.afterAnswer
            : "";
    [text, last] = [text + gap + contentText(message), message.role];
  }
  return last === "user" ? text + texts.end : text;
}

/** Braces and quotes would be read as syntax, and the Modelfile's parser drops what cannot be printed. */
function literal(text: string): string {
  if (!/["{]|(?![ \n])[\p{C}\p{Z}]/u.test(text)) return text;
  const escaped = (character: string): string => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`;
  return `{{ ${JSON.stringify(text).replace(/(?! )[\p{C}\p{Z}]/gu, escaped)} }}`;
}

/** `bos` is what the runtime adds, and the template must therefore leave out. */
export function goTemplateOf({ start, system, beforeAnswer, afterAnswer, end }: TurnTexts, bos: string): string {
  const opening = (text: string): string => literal(text.slice(bos.length));
  const [before, after] = system ?? [start, "\n\n"];
  return [
    `{{ if .System }}${opening(before)}{{ .System }}${literal(after)}{{ else }}${opening(start)}{{ end }}`,
    `{{- $last := "" }}`,
    "{{- range .Messages }}",
    `{{- if eq .Role "user" }}{{ if eq $last "assistant" }}${literal(afterAnswer)}{{ end }}{{ .Content }}{{ $last = .Role }}`,
    `{{- else if eq .Role "assistant" }}${literal(beforeAnswer)}{{ .Content }}{{ $last = .Role }}`,
    "{{- end }}",
    "{{- end }}",
    `{{- if eq $last "user" }}${literal(end)}{{ end }}`,
  ].join("\n");
}
