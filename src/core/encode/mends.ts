// Changes that keep a row's meaning for certain, and after which a template that failed on it may take it.
import type { Conversation } from "../records/record";
import { parseToolArguments, withField } from "../records/rewrite";
import type { Encoded, EncodeFailure } from "./encoder";

function fillContent(conversation: Conversation): Conversation {
  const messages = conversation.messages.map((message) =>
    (message.content ?? null) === null ? withField(message, "content", "") : message,
  );
  return { ...conversation, messages };
}

const NO_CONTENT = 'a turn has no "content"';
const STRING_ARGUMENTS = "a call's arguments are a string";
const MENDS = [
  { cause: NO_CONTENT, apply: fillContent, options: { plainContent: true } },
  { cause: STRING_ARGUMENTS, apply: parseToolArguments, options: { parseToolArguments: true } },
  {
    cause: `${NO_CONTENT} and ${STRING_ARGUMENTS}`,
    apply: (conversation: Conversation) => parseToolArguments(fillContent(conversation)),
    options: { plainContent: true, parseToolArguments: true },
  },
];

/** The encoding of the first mended form that the template takes, or else the failure. */
export function encodeMended(
  conversation: Conversation,
  failure: EncodeFailure,
  encode: (mended: Conversation) => Encoded | EncodeFailure,
): Encoded | EncodeFailure {
  const { problem } = failure;
  const isMendable = conversation.messages.some(({ content = null, tool_calls }) => content === null || tool_calls);
  if (problem.code !== "template-error" || !isMendable) return failure;
  for (const { cause, apply, options } of MENDS) {
    const encoded = encode(apply(conversation));
    if ("problem" in encoded) continue;
    const rawFailure = {
      ...problem,
      message: `${problem.message} The cause is that ${cause}.`,
      fix: "The row was counted as mended, but a trainer will fail on the raw file: write the mended one.",
      action: { kind: "run-job", job: "convert", options } as const,
    };
    return { ...encoded, rawFailure };
  }
  return failure;
}
