// What `apply_chat_template` does around Jinja.
import { entriesOf, field, type Json, type JsonObject, objectOf } from "../../json/value";
import type { Conversation, Message } from "../records/record";
import { raise } from "./errors";
import type { Rendering, Template } from "./template";

export interface ChatRendering extends Rendering {
  /** The objects that the template saw, which `turns` refers to. */
  messages: Message[];
}

export interface ChatOptions {
  generationPrompt?: boolean;
  /** Special tokens and the user's variables. A row's own come first. */
  variables?: JsonObject;
  /** Pass messages on as they stand, as transformers 4.57 and 5.17 do. */
  verbatim?: boolean;
}

/** transformers leaves out null fields, and gives a turn's reasoning under each name that templates read. */
function normalized(message: Message): Message {
  const reasoning = message.reasoning_content ?? message.thinking ?? message.reasoning;
  let hasNull = false;
  for (const key in message) hasNull ||= message[key] === null;
  if (!hasNull && reasoning === undefined) return message;
  const entries = entriesOf(message).filter(([, value]) => value !== null);
  if (reasoning === undefined || reasoning === null) return objectOf(entries) as Message;
  return objectOf([["thinking", reasoning], ...entries, ["reasoning_content", reasoning]]) as Message;
}

/** Throws `TemplateError`. */
export function renderChat(template: Template, conversation: Conversation, options: ChatOptions = {}): ChatRendering {
  if (conversation.messages.length === 0)
    raise("ValueError", "Cannot apply chat template to an empty conversation. Provide at least one message.");
  const messages = options.verbatim ? conversation.messages : conversation.messages.map(normalized);
  const given = (name: string): Json | undefined => {
    const own = conversation.variables && field(conversation.variables, name);
    return own === undefined ? options.variables && field(options.variables, name) : own;
  };
  const { text, turns, generated } = template.render((name) => {
    if (name === "messages") return messages;
    if (name === "add_generation_prompt") return options.generationPrompt ?? false;
    return name === "tools" || name === "documents" ? (conversation[name] ?? given(name) ?? null) : given(name);
  });
  return { text, turns, generated, messages };
}
