// Plain constants, with no zod: job processes and views load this file.

/** The shapes of rows, each with its name for people. */
export const SHAPE_LABELS = {
  messages: "Messages",
  sharegpt: "ShareGPT",
  alpaca: "Alpaca",
  user_assistant: "User and assistant columns",
  prompt_completion: "Prompt and completion",
  chat_prompt_completion: "Prompt and completion, as messages",
  text: "Text",
  preference: "Preference pairs",
  openai_preference: "Preference pairs (OpenAI)",
  sharegpt_preference: "Preference pairs (ShareGPT)",
  transcript_preference: "Preference pairs (transcripts)",
  unpaired_preference: "Unpaired preferences",
  tokenized: "Tokenized",
  anthropic: "Messages (Anthropic)",
  openai_responses: "Responses (OpenAI)",
  gemini: "Contents (Gemini)",
  bedrock: "Messages (Bedrock)",
  swift: "Messages (ms-swift)",
  swift_preference: "Preference pairs (ms-swift)",
  gemini_preference: "Preference pairs (Gemini)",
  bedrock_preference: "Preference pairs (Bedrock)",
  prompt_only: "Prompts",
} as const;
export type ShapeName = keyof typeof SHAPE_LABELS;

/** What `--map FIELD=COLUMN` accepts as FIELD. */
export const MAP_FIELDS = {
  messages: "The list of turns",
  role: "The key of the speaker inside a turn",
  content: "The key of the text inside a turn",
  system: "The system prompt",
  user: "The user's turn",
  assistant: "The assistant's turn",
  instruction: "The instruction",
  input: "The text that follows the instruction",
  output: "The answer to the instruction",
  history: "Earlier turns, as [user, assistant] pairs",
  prompt: "The prompt, which is not trained",
  completion: "The completion, which is trained",
  text: "The text",
  chosen: "The better answer",
  rejected: "The worse answer",
  margin: "How much better the chosen answer is",
  label: "Whether the answer is good",
  tools: "The tools that the assistant may call",
  documents: "The documents that the template cites",
  chat_template_kwargs: "The row's template variables",
  input_ids: "The token ids",
  labels: "The labels, with -100 where there is no loss",
  images: "The images",
  audios: "The sounds",
  videos: "The videos",
} as const;
export type MapField = keyof typeof MAP_FIELDS;

/** The usual ways to map columns, for a picker: first one of these, then a column for each field. */
export const MAPPINGS: readonly { label: string; detail: string; required: MapField[]; optional: MapField[] }[] = [
  {
    label: "Question and answer",
    detail: "One exchange a row, rendered with the chat template",
    required: ["user", "assistant"],
    optional: ["system"],
  },
  {
    label: "Prompt and completion",
    detail: "The two are joined with no template, and the completion is trained",
    required: ["prompt", "completion"],
    optional: [],
  },
  { label: "Conversation", detail: "One column holds a list of turns", required: ["messages"], optional: ["tools"] },
  { label: "Text", detail: "One column holds the text, and all of it is trained", required: ["text"], optional: [] },
  {
    label: "Preference pair",
    detail: "A better and a worse answer to one prompt",
    required: ["chosen", "rejected"],
    optional: ["prompt"],
  },
  {
    label: "Labelled answer",
    detail: "An answer that is marked as good or bad",
    required: ["prompt", "completion", "label"],
    optional: [],
  },
  {
    label: "Question with a passage",
    detail: "The user's turn is the question, then the passage",
    required: ["instruction", "input", "output"],
    optional: ["system"],
  },
  {
    label: "Prompt alone",
    detail: "A prompt for RL, rendered with the chat template and its generation prompt",
    required: ["user"],
    optional: ["system"],
  },
  { label: "Token ids", detail: "Rows that are already tokenized", required: ["input_ids"], optional: ["labels"] },
];
