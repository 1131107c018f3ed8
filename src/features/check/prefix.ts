import type { Encoded, Encoder } from "../../core/encode/encoder";
import { callsOf } from "../../core/records/calls";
import { contentText, REASONING_KEYS } from "../../core/records/content";
import type { Completion, Conversation } from "../../core/records/record";
import { type Fault, quote } from "./fault";
import { firstDifference, type TemplateTraits } from "./model";

const MOST_REMEMBERED = 100_000;

/** Compares the ids of a row's prompt, as a server would make them, with the start of the row's own. */
export class PrefixCheck {
  /** Rendering each prompt would double the job's time, and most rows meet their answer in the same few ways. */
  private readonly verdicts = new Set<string>();

  constructor(private readonly encoder: Encoder) {}

  ofConversation(conversation: Conversation, whole: Encoded, traits: TemplateTraits): Fault | undefined {
    const { messages, numPromptMessages } = conversation;
    const turn = messages.findLastIndex(({ role }) => role === "assistant");
    if (turn < Math.max(1, numPromptMessages ?? 0) || messages[turn - 1].role === "assistant") return undefined;
    const seam = traits.hasAnswerHeader && !conversation.variables ? seamOf(conversation, turn) : undefined;
    if (seam !== undefined && this.verdicts.has(seam)) return undefined;
    const prompt = this.encoder.encode(
      { ...conversation, messages: messages.slice(0, turn) },
      { generationPrompt: true },
    );
    const fault = "problem" in prompt ? undefined : this.compare(prompt.ids, whole.ids);
    // Where the texts differ, the template is the cause, whatever row shows it.
    const once = fault && "text" in prompt && (traits.breaksPrefix || !whole.text.startsWith(prompt.text));
    if (fault && !once) return { ...fault, place: { turn, key: "content" } };
    if (seam !== undefined && this.verdicts.size < MOST_REMEMBERED) this.verdicts.add(seam);
    return (
      fault && {
        ...fault,
        once,
        fix: "Write the rows as the template prompts for them, or change its generation prompt.",
      }
    );
  }

  ofCompletion({ prompt }: Completion, whole: Encoded): Fault | undefined {
    const { tokenizer } = this.encoder;
    const own = tokenizer.encode(prompt);
    if (own.length === 0) return undefined;
    const numFramed = tokenizer.frames.single.findIndex((part) => "sequence" in part);
    if (firstDifference(own, whole.ids) < 0) return undefined;
    const fault = this.compare(own, whole.ids.subarray(Math.max(0, numFramed)));
    const fix = prompt.endsWith(" ") ? "Move the prompt's last space to the start of the completion." : undefined;
    return fault && { ...fault, fix, place: { field: "prompt" } };
  }

  private compare(prompt: Uint32Array, whole: Uint32Array): Fault | undefined {
    const at = firstDifference(prompt, whole);
    if (at < 0) return undefined;
    const spell = (ids: Uint32Array): string =>
      Array.from(ids.subarray(at, at + 3), (id) =>
        quote(Buffer.from(this.encoder.tokenizer.tokenBytes(id)).toString()),
      ).join(" ");
    return {
      code: "prompt-not-prefix",
      what: `At inference the prompt has ${spell(prompt)} where training has ${spell(whole) || "nothing"}.`,
    };
  }
}

/** All that decides how a prompt meets its answer: the turns' kinds, and the answer's first characters. */
function seamOf({ messages, tools, documents }: Conversation, turn: number): string {
  let seam = `${tools?.length ? "T" : ""}${documents ? "D" : ""}`;
  for (const message of messages) {
    seam += message.role[0];
    if (message.role !== "assistant") continue;
    if (callsOf(message).length > 0) seam += "C";
    if (REASONING_KEYS.some((key) => message[key])) seam += "R";
    if (contentText(message).includes("</think>")) seam += "K";
  }
  // Cut from a copy: a slice would keep the whole answer alive in the set.
  const start = /^\s*(?:\p{L}{1,2}|\P{L}{0,12})/u.exec(contentText(messages[turn]).slice(0, 40))?.[0] ?? "";
  return `${seam} ${JSON.stringify(start)}`;
}
