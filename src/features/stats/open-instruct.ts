// The keys of open-instruct's data statistics, in its order.
import type { LengthTable, LengthTables } from "../../contracts/measures";
import { stringifyJson } from "../../json/stringify";
import { entriesOf, float, isObject, type Json, type JsonObject } from "../../json/value";
import { countAbove, summarize } from "../../measures/summary";

const TOTAL_LIMITS = [512, 768, 1024, 1536, 2048, 4096];

/** `longestIds` are those of the rows with the most user and assistant content. */
export function messagesKeys(tables: LengthTables, longestIds: Json[]): JsonObject | undefined {
  const { total } = tables;
  if (!total) return undefined;
  return {
    turns_summary: summarize(tables.turns),
    user_prompt_lengths_summary: summarize(tables.user),
    assistant_response_lengths_summary: summarize(tables.assistant),
    total_lengths_summary: summarize(total),
    ...Object.assign({}, ...TOTAL_LIMITS.map((limit) => above("total", total, limit))),
    top_100_longest_instances: longestIds,
  };
}

export function completionKeys({ prompt, completion, prompt_completion: both }: LengthTables): JsonObject | undefined {
  if (!prompt || !completion || !both) return undefined;
  return {
    prompt_lengths_summary: summarize(prompt),
    completion_lengths_summary: summarize(completion),
    prompt_completion_lengths_summary: summarize(both),
    ...above("prompt", prompt, 512),
    ...above("completion", completion, 512),
    ...above("prompt_completion", both, 512),
    ...above("completion", completion, 768),
    ...above("prompt_completion", both, 1024),
  };
}

function above(name: string, table: LengthTable, limit: number): JsonObject {
  return { [`num_instances_with_${name}_length_gt_${limit}`]: countAbove(table, limit) };
}

/** As its script prints them: indented by 4, and every figure of a summary a float. */
export function openInstructText(keys: JsonObject): string {
  const floats = (summary: JsonObject): JsonObject =>
    Object.fromEntries(
      entriesOf(summary).map(([key, value]) => [key, typeof value === "number" ? float(value) : value]),
    );
  return stringifyJson(
    Object.fromEntries(entriesOf(keys).map(([key, value]) => [key, isObject(value) ? floats(value) : value])),
    4,
  );
}
