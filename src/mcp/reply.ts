// A result, shortened until its reply is small enough for an agent's context.
import type { CallToolResult } from "@modelcontextprotocol/server";

/** With room to spare for the envelope, under 20 kB. */
const REPLY_SIZE_IN_BYTES = 19_000;
const [MOST_ITEMS, CHARACTERS_FOR_EACH_ITEM, MOST_NAMED] = [4096, 40, 12];

/** `shortened` gives the whole length of each thing that was cut, by its path, and `more` says how to get the rest. */
export function replyOf(result: object, more: string, { isError = false, isPartial = false } = {}): CallToolResult {
  for (let limit = MOST_ITEMS; ; limit = Math.floor(limit * 0.7)) {
    const cuts = new Map<string, number>();
    const structuredContent = {
      ...(shorten(result, "", limit, cuts) as object),
      ...(cuts.size > 0 && { shortened: Object.fromEntries([...cuts].slice(0, MOST_NAMED)) }),
      ...((cuts.size > 0 || isPartial) && more && { more }),
    };
    // As JSON in the text too, so that a row's words stay a quoted string for clients that show only the text.
    const reply = {
      content: [{ type: "text" as const, text: JSON.stringify(structuredContent) }],
      structuredContent,
      isError,
    };
    if (limit === 0 || Buffer.byteLength(JSON.stringify(reply)) <= REPLY_SIZE_IN_BYTES) return reply;
  }
}

function shorten(value: unknown, path: string, limit: number, cuts: Map<string, number>): unknown {
  // The lines are what the caller asked for. Other lists are only samples.
  const numItems = path.startsWith("lines") ? limit : Math.min(limit, 20);
  const firstOf = <Item>(items: Item[], count: number): Item[] => {
    if (items.length > count) cuts.set(path.slice(0, 80), items.length);
    return items.slice(0, count);
  };
  if (typeof value === "string") {
    const numCharacters = (limit + 10) * CHARACTERS_FOR_EACH_ITEM;
    if (value.length <= numCharacters) return value;
    cuts.set(path.slice(0, 80), value.length);
    return `${value.slice(0, numCharacters).toWellFormed()}…`;
  }
  if (Array.isArray(value)) {
    const kept = firstOf(eachCodeFirst(value), numItems);
    // The start of a table would pass for all of it.
    if (kept.length < value.length && Array.isArray(value[0])) return undefined;
    return kept.map((item, index) => shorten(item, `${path}[${index}]`, limit, cuts));
  }
  if (typeof value !== "object" || value === null) return value;
  const entries = path === "" ? Object.entries(value) : firstOf(Object.entries(value), limit + 40);
  return Object.fromEntries(
    entries.map(([key, item]) => [key, shorten(item, path ? `${path}.${key}` : key, limit, cuts)]),
  );
}

/** Problems take turns by their code, so that a thousand of one kind hide no other. */
function eachCodeFirst(items: unknown[]): unknown[] {
  const seen = new Map<unknown, number>();
  const ranked = items.map((item) => {
    const code = (item as { code?: unknown } | null)?.code;
    const rank = code === undefined ? 0 : (seen.get(code) ?? 0);
    seen.set(code, rank + 1);
    return { item, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}
