import type { BundleFormat } from "../../contracts/bundle";
import { type Findings, quote } from "../findings";
import type { DeviceTokenizer } from "./device-tokenizer";
import { AFFIXES, type Settings } from "./metadata";

/** Python's methods that templates call and that litert-lm 0.18.1 does not have; the peers suite tries each. */
export const MISSING_METHODS = [
  "get",
  "keys",
  "values",
  "upper",
  "lower",
  "title",
  "capitalize",
  "append",
  "pop",
  "format",
];
const MAX_REPORTED = 20;

function* missingCalls(template: string): Generator<{ method: string; line: number }> {
  // One pass, with no pattern that can backtrack: the template may come from a damaged bundle.
  const marks = new RegExp(String.raw`\n|\{[{%#]|[}%#]\}|\\.|["']|\.(${MISSING_METHODS.join("|")}) ?\(`, "g");
  let line = 1;
  let inside: "text" | "comment" | "code" | "'" | '"' = "text";
  for (const [mark, method] of template.matchAll(marks)) {
    if (mark === "\n") line++;
    else if (inside === "text") inside = mark === "{#" ? "comment" : mark[0] === "{" ? "code" : inside;
    else if (inside === "comment") inside = mark === "#}" ? "text" : inside;
    else if (inside !== "code") inside = mark === inside ? "code" : inside;
    else if (mark === "'" || mark === '"') inside = mark;
    else if (mark === "}}" || mark === "%}") inside = "text";
    else if (method) yield { method, line };
  }
}

export function checkEmbeddedTemplate(template: string, findings: Findings): void {
  let count = 0;
  for (const { method, line } of missingCalls(template)) {
    if (++count > MAX_REPORTED) return;
    const message = `Line ${line} of the embedded template calls .${method}(), which the runtime's template engine does not have.`;
    const fix = "Use an index or a filter there, or leave the template out so that the affixes serve.";
    findings.warn("template-method-missing", message, fix);
  }
}

export function checkAffixes(
  settings: Settings,
  format: BundleFormat,
  device: DeviceTokenizer | undefined,
  findings: Findings,
): void {
  if (format === "task" && settings.systemPrompt && (settings.promptPrefixSystem || settings.promptSuffixSystem)) {
    const message = "The bundle has both a system prompt and system affixes, which Google's bundler does not allow.";
    findings.warn("system-prompt-and-affixes", message, "Keep one of the two.");
  } else if (settings.systemPrompt) {
    const message = "The system prompt is for MediaPipe. LiteRT-LM loads a .task too, but does not send it.";
    findings.note("system-prompt-ignored", message, "On LiteRT-LM, send it from the app as a system message.");
  }
  // The model writes its own suffix.
  const sent = AFFIXES.flat().filter((name) => name !== "promptSuffixModel");
  const text = [settings.systemPrompt, ...sent.map((name) => settings[name])].join("\n");
  const control = device?.controlPieces.slice(0, 4096).find((piece) => text.includes(piece));
  if (control === undefined) return;
  const message = `The affixes hold ${quote(control)}, a control piece. SentencePiece never matches one in text, so the model gets its characters.`;
  findings.warn("control-piece-in-text", message, "Bundle the tokenizer.json, whose special tokens are matched.");
}
