// What a device sends the model, and where that differs from training.
import type { BundleFormat, PromptComparison } from "../../contracts/bundle";
import type { Message } from "../../core/records/record";
import { renderChat } from "../../core/templates/chat";
import { TemplateError } from "../../core/templates/errors";
import { compileTemplate } from "../../core/templates/template";
import type { Render } from "../../model/traits";
import { compareTokens, describeDifference } from "../compare-prompts";
import type { Findings } from "../findings";
import { idsOf } from "./check-tokens";
import type { DeviceTokenizer } from "./device-tokenizer";
import type { Metadata, Settings } from "./metadata";
import { type Training, trainingPrompt } from "./training";

const MAX_PROMPT_LENGTH = 2 ** 16;

/** The runtime adds the start token itself, and leaves the template's `bos_token` and `eos_token` empty. */
export function embeddedRender(source: string): Render {
  return (messages, generationPrompt) => {
    const options = { generationPrompt, variables: { bos_token: "", eos_token: "" } };
    try {
      const template = compileTemplate(source, { timeLimitInMs: 1000 });
      return renderChat(template, { kind: "conversation", messages }, options).text;
    } catch (error) {
      if (error instanceof TemplateError) return undefined;
      throw error;
    }
  };
}

/** The text of a first turn. There is none where the embedded template fails. */
export function deviceText(
  { settings, otherFields }: Metadata,
  prompt: string,
  findings: Findings,
): string | undefined {
  const { jinjaTemplate, systemPrompt, promptPrefixUser, promptSuffixUser, promptPrefixModel } = settings;
  if (!jinjaTemplate) return [systemPrompt, promptPrefixUser, prompt, promptSuffixUser, promptPrefixModel].join("");
  const render = (content: Message["content"]): string | undefined =>
    embeddedRender(jinjaTemplate)([{ role: "user", content }], true);
  const [fromText, fromParts] = [render(prompt), render([{ type: "text", text: prompt }])];
  const fix = "Leave the template out, so that the affixes serve.";
  if (fromText === undefined && fromParts === undefined) {
    findings.warn("template-fails", "The embedded template fails on a single user message.", fix);
  }
  // A model type selects a processor of its own, which may join the parts first.
  if (otherFields.includes("llm_model_type")) return fromText ?? fromParts;
  if (fromText !== undefined && (!fromParts?.includes(prompt) || /["']type["']: ["']text["']/.test(fromParts))) {
    const message =
      "The embedded template expects a message's content as text, and the runtime passes a list of parts.";
    findings.warn("template-expects-text", message, fix);
  }
  return fromParts;
}

export function startIdsOf({ startToken }: Settings, device: DeviceTokenizer): number[] {
  if (startToken === undefined) return [];
  return typeof startToken === "string" ? idsOf(startToken, device).slice(0, 1) : startToken;
}

export function comparePrompts(
  training: Training,
  prompt: string,
  device: DeviceTokenizer,
  deviceIds: number[],
): PromptComparison | undefined {
  const trainingIds = trainingPrompt(training, prompt);
  if (!trainingIds) return undefined;
  const tokens = compareTokens(
    { ids: trainingIds, bytesOf: training.tokenizer.tokenBytes },
    { ids: deviceIds, bytesOf: (id) => device.bytesOf(id) },
  ).map(({ seen_by, ...token }) => ({ ...token, seen_by: seen_by === "served" ? ("device" as const) : seen_by }));
  return { equal: tokens.every(({ seen_by }) => seen_by === "both"), tokens };
}

export function deviceIdsOf(text: string, settings: Settings, device: DeviceTokenizer): number[] {
  return [...startIdsOf(settings, device), ...device.encode(text.slice(0, MAX_PROMPT_LENGTH))];
}

export function checkPrompts(
  { equal, tokens }: PromptComparison,
  format: BundleFormat,
  startIds: number[],
  findings: Findings,
): void {
  if (equal) return;
  const [lacks, adds] = ["training", "device"].map((side) => tokens.filter(({ seen_by }) => seen_by === side));
  const onlyStart = lacks.length === 0 && adds.length === 1 && adds[0].id === startIds[0];
  const fix = !onlyStart
    ? "Match the start token and affixes to training. Where training has a default system message, send it from the app."
    : format === "task"
      ? "A .task always sends a start token. A .litertlm needs none."
      : "Leave the start token out.";
  findings.warn("prompt-differs", `The device's prompt differs from training: ${describeDifference(tokens)}.`, fix);
}
