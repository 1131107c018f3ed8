// An entry of dataset_info.json: how the rows of one dataset are read.
import { isObject, type Json } from "../../../json/value";
import type { Shape } from "../../records/shape";
import type { Section } from "../config";

const COLUMNS = [
  ...(["prompt", "query", "response", "history", "messages", "system", "tools", "chosen", "rejected"] as const),
  ...(["kto_tag", "images", "videos", "audios"] as const),
];
const TAGS = ["role", "content", "user", "assistant", "observation", "function", "system"] as const;

export interface Entry {
  /** Its key in dataset_info.json. Rows that no entry names have none. */
  name?: string;
  formatting: "alpaca" | "sharegpt" | "openai";
  ranking: boolean;
  columns: Partial<Record<(typeof COLUMNS)[number], string>>;
  tags: Partial<Record<(typeof TAGS)[number], string>>;
  numSamples?: number;
  /** A local file's extension. Some words in CSV are loaded as null, and dates in JSON Lines as timestamps. */
  fileType?: string;
}

const DEFAULT_COLUMNS = { prompt: "instruction", query: "input", response: "output", messages: "conversations" };
const ROLE_TAGS = { observation: "observation", function: "function_call", system: "system" };
const SHAREGPT_TAGS = { role: "from", content: "value", user: "human", assistant: "gpt", ...ROLE_TAGS };
const MESSAGES_TAGS = { role: "role", content: "content", user: "user", assistant: "assistant", ...ROLE_TAGS };

export const defaultEntry = (name?: string): Entry => ({
  name,
  formatting: "alpaca",
  ranking: false,
  columns: DEFAULT_COLUMNS,
  tags: SHAREGPT_TAGS,
});

/** `columns` and `tags` each replace all of their defaults, not only those that they name. */
export function readEntry(name: string, section: Section): Entry {
  const [columns, tags] = [section.section("columns"), section.section("tags")];
  const entry: Entry = {
    name,
    formatting: section.choice("formatting", ["alpaca", "sharegpt", "openai"]) ?? "alpaca",
    ranking: section.boolean("ranking") ?? false,
    columns: columns ? Object.fromEntries(COLUMNS.map((key) => [key, columns.string(key)])) : DEFAULT_COLUMNS,
    tags: tags ? Object.fromEntries(TAGS.map((key) => [key, tags.string(`${key}_tag`)])) : SHAREGPT_TAGS,
    numSamples: section.count("num_samples"),
  };
  const hasTurns = entry.formatting !== "alpaca";
  const needed = [
    ...(hasTurns ? [["columns", "messages", entry.columns.messages]] : []),
    ...(hasTurns ? (["role", "content"] as const).map((key) => ["tags", `${key}_tag`, entry.tags[key]]) : []),
    ...(entry.ranking ? (["chosen", "rejected"] as const).map((key) => ["columns", key, entry.columns[key]]) : []),
  ];
  for (const [group = "", key, value] of needed) {
    if (value === undefined)
      section.fail(group, `LLaMA-Factory will stop: "${name}" has no ${key} among its ${group}.`, `Add ${key} there.`);
  }
  return entry;
}

/** Only the openai formatting reads `tool_calls` and a list of tools, so rows with no entry get it if they have those. */
export async function entryForCalls(rows: AsyncIterable<Json>): Promise<Entry | undefined> {
  const isFilled = (value: Json | undefined): boolean => Array.isArray(value) && value.length > 0;
  let numRows = 0;
  for await (const row of rows) {
    if (!isObject(row) || !Array.isArray(row.messages) || ++numRows > 200) break;
    if (!isFilled(row.tools) && !row.messages.some((turn) => isObject(turn) && isFilled(turn.tool_calls))) continue;
    const columns = { messages: "messages", tools: "tools", system: "system" };
    return { formatting: "openai", ranking: false, columns, tags: { ...MESSAGES_TAGS, observation: "tool" } };
  }
  return undefined;
}

/** The entry that one would write for rows of this shape. */
export function entryFor({ name, columns, turnKeys }: Shape, hasTurns: boolean): Entry {
  const key = (field: keyof Shape["columns"]): string | undefined => columns[field]?.path;
  const ranking = columns.chosen !== undefined;
  const shared = { system: key("system"), tools: key("tools"), chosen: key("chosen"), rejected: key("rejected") };
  const media = { images: "images", videos: "videos", audios: "audios" };
  if (hasTurns) {
    const usual = name.startsWith("sharegpt") ? SHAREGPT_TAGS : MESSAGES_TAGS;
    return {
      formatting: "sharegpt",
      ranking,
      columns: { ...shared, ...media, messages: key("messages") ?? key("prompt") },
      tags: { ...usual, role: turnKeys.role ?? usual.role, content: turnKeys.content ?? usual.content },
    };
  }
  const prompt = key("instruction") ?? key("prompt") ?? key("user") ?? key("text");
  const response = key("output") ?? key("completion") ?? key("assistant");
  return {
    ...defaultEntry(),
    ranking,
    columns: { ...shared, ...media, prompt, response, query: key("input"), history: key("history") },
  };
}

/** The entry's columns as Tokenloom's own fields, where they are not the usual ones. */
export function mapOf({ formatting, ranking, columns, tags }: Entry): Record<string, string> {
  const { prompt, query, response, history, messages, system, tools, chosen, rejected } = columns;
  const turnKeys: Entry["tags"] = ["from value", "role content"].includes(`${tags.role} ${tags.content}`) ? {} : tags;
  const fields = {
    system,
    tools,
    ...(ranking && { chosen, rejected }),
    ...(formatting === "alpaca"
      ? { instruction: prompt ?? query, input: prompt && query, history, ...(!ranking && { output: response }) }
      : { [ranking ? "prompt" : "messages"]: messages, role: turnKeys.role, content: turnKeys.content }),
  };
  return Object.fromEntries(
    Object.entries(fields).filter((pair): pair is [string, string] => Boolean(pair[1]) && pair[0] !== pair[1]),
  );
}
