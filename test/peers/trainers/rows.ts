// Real rows of each kind, in the forms that trainers read.
import { readFileSync } from "node:fs";
import { readJsonl } from "../../support/files";
import { realData } from "../support";

const read = (path: string) =>
  path.endsWith(".jsonl") ? readJsonl(realData(path)) : JSON.parse(readFileSync(realData(path), "utf8"));
const turns = ({ messages }) => ({ messages: messages.map(({ role, content }) => ({ role, content })) });
const textOf = (parts, type: string): string =>
  parts.flatMap((part) => (part.type === type ? part.value : [])).join("");

function withThinking({ messages }) {
  const spoken = messages.filter(({ content }) => content.some(({ type }) => type === "text" || type === "reasoning"));
  const answered = spoken.slice(0, spoken.findIndex(({ role }) => role === "assistant") + 1);
  return {
    messages: answered.map(({ role, content }) => {
      const [thought, text] = [textOf(content, "reasoning"), textOf(content, "text")];
      return { role, content: thought ? `<think>\n${thought}\n</think>\n\n${text || "I will look it up."}` : text };
    }),
  };
}

const withContent = ({ messages, tools }) => ({
  messages: messages.map((turn) => ({ ...turn, content: turn.content ?? "" })),
  tools,
});

const KINDS = {
  /** `messages`, some of several exchanges. */
  plain: () => read("chat/tulu3_oasst_messages.jsonl").map(turns),
  system: () =>
    read("pairs/orca_openai_dpo.jsonl").map((row) =>
      turns({ messages: [...row.input.messages, ...row.preferred_output] }),
    ),
  /** `messages` with `tool_calls`, and `tools`. */
  tools: () => read("chat/stock_tools_messages.jsonl"),
  /** The same with a `content` in every turn, without which Qwen 3's template raises. */
  filledTools: () => KINDS.tools().map(withContent),
  /** Many calls and their results, after a long system prompt. */
  agent: () => read("chat/retail_tools_messages.jsonl").map(withContent),
  /** `<think>` in the answer's content. */
  reasoning: () => read("chat/reasoning_parts_messages.jsonl").map(withThinking),
  /** Three conversations in one. */
  long: () => {
    const rows = KINDS.plain();
    return rows.map((_, index) => ({
      messages: [0, 1, 2].flatMap((step) => rows[(index + step) % rows.length].messages),
    }));
  },
  alpaca: () => read("chat/alpaca_en.json"),
  sharegpt: () => read("chat/fastchat_sharegpt.json"),
  sharegptTools: () => read("chat/glaive_tools_sharegpt.json"),
  completion: () =>
    read("chat/quoref_prompt_completion.jsonl").map(({ prompt, completion }) => ({ prompt, completion })),
  chatCompletion: () =>
    KINDS.plain().map(({ messages }) => ({ prompt: messages.slice(0, -1), completion: messages.slice(-1) })),
  text: () => read("text/c4.jsonl").map(({ text }) => ({ text })),
  /** `prompt`, `chosen` and `rejected` as lists of turns. */
  pairs: () =>
    read("pairs/orca_openai_dpo.jsonl").map((row) => ({
      prompt: row.input.messages,
      chosen: row.preferred_output,
      rejected: row.non_preferred_output,
    })),
  /** `chosen` and `rejected` as whole conversations, beside a string `prompt`. */
  wholePairs: () =>
    read("pairs/tulu3_preference.jsonl").map(({ prompt, chosen, rejected }) => ({ prompt, chosen, rejected })),
  implicitPairs: () => KINDS.wholePairs().map(({ chosen, rejected }) => ({ chosen, rejected })),
  textPairs: () =>
    KINDS.pairs().map(({ prompt, chosen, rejected }) => ({
      prompt: `${prompt.at(-1).content}\nAnswer: `,
      chosen: chosen[0].content,
      rejected: rejected[0].content,
    })),
  sharegptPairs: () => read("pairs/dpo_sharegpt_en.json"),
};

export type RowKind = keyof typeof KINDS;

const loaded = new Map<RowKind, object[]>();

export function realRows(kind: RowKind, count = 50): object[] {
  if (!loaded.has(kind)) loaded.set(kind, KINDS[kind]());
  return loaded.get(kind).slice(0, count);
}
