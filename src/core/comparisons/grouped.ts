import { isObject, type Json } from "../../json/value";
import { type Item, listAt, numberAt, objectAt, sideAt } from "./item";

const CONTEXT_KEYS = ["tools", "documents", "chat_template_kwargs"];

export function isGroupedRow(row: Json): boolean {
  return isObject(row) && "prompt" in row && Array.isArray(row.pairs);
}

/** `{prompt, pairs: [[chosen, rejected], …]}`, as `--format grouped` writes it. */
export function readGroupedRow(value: Json): Item[] {
  const row = objectAt(value, "");
  const prompt = sideAt(row.prompt, "prompt");
  const given = CONTEXT_KEYS.filter((key) => (row[key] ?? null) !== null);
  const context = given.length > 0 ? Object.fromEntries(given.map((key) => [key, row[key]])) : undefined;
  return listAt(row.pairs, "pairs").map((pair, place) => {
    const path = `pairs[${place}]`;
    const [chosen, rejected] = listAt(pair, path, 2);
    const model = Array.isArray(row.model) ? row.model[place] : undefined;
    return {
      kind: "pair",
      prompt,
      context,
      chosen: sideAt(chosen, `${path}[0]`),
      rejected: sideAt(rejected, `${path}[1]`),
      margin: Array.isArray(row.margin) ? numberAt(row.margin[place], `margin[${place}]`) : undefined,
      model: typeof model === "string" && model !== "" ? model : undefined,
    };
  });
}
