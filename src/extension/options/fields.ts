// An option of a job's contract as the editor shows and reads it. Nothing here knows VS Code.
import type { z } from "zod";
import type { OptionMeta } from "../../contracts/job";
import { optionLabel, valueLabel } from "../../contracts/option-labels";
import { flagOf, layersOf, metaOf } from "../../contracts/parse-options";
import { readCount, readDecimal } from "../../contracts/typed-numbers";
import { formatNumber } from "../../contracts/wording";

export interface Field extends Pick<OptionMeta, "holds"> {
  name: string;
  label: string;
  description: string;
  /** The kind of the value, or of each item. */
  kind: "switch" | "choice" | "count" | "share" | "decimal" | "text";
  container?: "list" | "pairs";
  choices: string[];
  /** What the job takes when no value is given. */
  preset: unknown;
  isRequired: boolean;
  /** How one value is written: `NAME=JSON`. */
  form?: string;
  /** The schema of the value, or of each item. */
  item: z.ZodType;
}

const coreOf = (schema: z.ZodType): z.ZodType => layersOf(schema).at(-1) ?? schema;

function kindOf(item: z.ZodType): Field["kind"] {
  if (item.def.type === "boolean") return "switch";
  if (item.def.type === "enum") return "choice";
  if (item.def.type !== "number") return "text";
  const { isInt, maxValue } = item as z.ZodNumber;
  return isInt ? "count" : (maxValue ?? Infinity) <= 1 ? "share" : "decimal";
}

export function fieldsOf(shape: Record<string, z.ZodType>): Field[] {
  const labels = new Map(Object.entries(shape).map(([name, schema]) => [flagOf(name, schema), optionLabel(name)]));
  const offered = Object.entries(shape).filter(([, schema]) => !metaOf(schema).terminalOnly);
  return offered.map(([name, schema]) => {
    const core = coreOf(schema);
    const container = core.def.type === "array" ? "list" : core.def.type === "record" ? "pairs" : undefined;
    const item = container === "list" ? coreOf((core as z.ZodArray<z.ZodType>).element) : core;
    const { description = "", holds, value } = metaOf(schema);
    const empty = schema.safeParse(undefined, { jitless: true });
    return {
      name,
      label: optionLabel(name),
      // A description is also the CLI's help, where other options go by their flags.
      description: description.replace(/--([\w-]+)/g, (_, flag) => `"${labels.get(flag) ?? flag}"`),
      kind: kindOf(item),
      container,
      choices: item.def.type === "enum" ? (item as z.ZodEnum).options.map(String) : [],
      preset: empty.data,
      isRequired: !empty.success,
      holds,
      form: value,
      item,
    };
  });
}

/** Text on one line, with escapes as in JSON. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');

export function unescaped(typed: string): string | undefined {
  try {
    return JSON.parse(`"${typed.replace(/\\.|"/g, (mark) => (mark === '"' ? '\\"' : mark))}"`);
  } catch {
    return undefined;
  }
}

const percent = (share: number): string => `${Number((share * 100).toPrecision(12))}%`;

/** One value or item, in a form that `readTyped` reads back. */
export function typedForm({ kind, name }: Field, value: unknown): string {
  if (kind === "switch") return value ? "On" : "Off";
  if (value === undefined || value === null) return "";
  if (kind === "choice") return valueLabel(name, String(value));
  if (kind === "count") return formatNumber(Number(value));
  return kind === "share" ? percent(Number(value)) : escaped(String(value));
}

/** What the field takes, in place of the schema's own words. */
function expectation({ kind, item }: Field): string {
  const shown = kind === "share" ? percent : String;
  const bounds = (item.def.checks ?? []).flatMap((check) => {
    const { check: name, value, inclusive } = check._zod.def as { check: string; value: number; inclusive: boolean };
    if (name === "greater_than") return `${inclusive ? "at least" : "more than"} ${shown(value)}`;
    return name === "less_than" ? `${inclusive ? "at most" : "less than"} ${shown(value)}` : [];
  });
  const what = { count: "a whole number", share: "a share, such as 5% or 0.05" }[kind as string] ?? "a number";
  return `Type ${what}${bounds.length > 0 ? `: ${bounds.join(" and ")}` : ""}.`;
}

function readItem(field: Field, text: string): { value: unknown } | { fault: string } {
  const isText = field.kind === "text";
  const value = isText ? unescaped(text) : field.kind === "count" ? readCount(text) : readDecimal(text);
  if (isText && value === undefined) return { fault: "A backslash must start an escape, such as \\n." };
  const { error } = field.item.safeParse(value, { jitless: true });
  if (!error) return { value };
  return { fault: isText ? `That cannot be used: ${error.issues[0].message}.` : expectation(field) };
}

/** No text is no value. The items of a list stand apart by spaces. */
export function readTyped(field: Field, text: string): { value: unknown } | { fault: string } {
  if (text.trim() === "") return field.isRequired ? { fault: "This needs a value." } : { value: undefined };
  // A name or an address has no use for spaces around it, but a prompt's affix has.
  const keepsSpaces = field.kind === "text" && (field.form ?? "TEXT") === "TEXT";
  if (field.container !== "list") return readItem(field, keepsSpaces ? text : text.trim());
  const items = (text.match(/\S+/g) ?? []).map((word) => readItem(field, word));
  return items.find((item) => "fault" in item) ?? { value: items.map((item) => "value" in item && item.value) };
}
