import { InputError } from "../../contracts/errors";
import type { MapField, ShapeName } from "../../contracts/shapes";
import { parseCell } from "../../json/cell";
import { isObject, type Json } from "../../json/value";
import type { Dialect } from "./blocks";
import { type Column, type Columns, columnAt, nestedColumn, spellingOf, valueAt } from "./column";
import { listed, namesIn, readMap } from "./mapping";
import { MEDIA_OF_FIELD } from "./media";
import { GEMINI_SYSTEM_KEYS, type Keys, SIGNATURES, type Signature, TELLING_KEYS } from "./signatures";
import { suggestMapping } from "./suggest";
import { TOKEN_COLUMNS } from "./token-columns";
import { dialectOfTool } from "./tools";
import type { TurnKeys } from "./turn-keys";
import { dialectOfTurn } from "./turns";

/** How to read a dataset's rows. It is plain data, so it can cross threads. */
export interface Shape {
  name: ShapeName;
  columns: Columns;
  turnKeys: TurnKeys;
  /** Whether the sample has a system prompt in a column of its own, which makes pairs of strings conversations. */
  hasSystemColumn?: boolean;
  /** Under a trainer: which of its datasets the rows are of. The trainer then decides which rows can be used. */
  trainerDataset?: number;
  /** Under a trainer: the columns of the first rows. `datasets` gives None for one that only other rows have. */
  sampleKeys?: string[];
}

/** The shape of most of the sample's rows. With no rows it is `messages`, so that the caller can report why. */
export function detectShape(sample: Json[], map: Record<string, string> = {}): Shape {
  const { mapped, turnKeys } = readMap(map, sample);
  if (sample.length === 0) return { name: "messages", columns: { messages: columnAt("messages") }, turnKeys };
  const votes = new Map<string, { name: ShapeName; signature: Signature; rows: Json[] }>();
  for (const row of sample) {
    const vote = voteOf(row, mapped);
    if (!vote) continue;
    const key = `${vote.name} ${JSON.stringify(vote.signature.required)}`;
    if (!votes.has(key)) votes.set(key, { ...vote, rows: [] });
    votes.get(key)?.rows.push(row);
  }
  const [winner] = [...votes.values()].sort((a, b) => b.rows.length - a.rows.length);
  if (!winner) throw unknownShape(sample, mapped);
  const columns: Columns = {};
  for (const [field, keys] of fieldsOf({ ...winner.signature.required, ...winner.signature.optional })) {
    const column = mapped[field] ?? commonestColumn(winner.rows, field, keys, mapped);
    // These may first appear after the sample ends.
    const mayComeLater = field !== "prompt" && !isTaken(keys[0], mapped);
    if (column || mayComeLater) columns[field] = column ?? { ...nestedColumn(keys[0]), isUnseen: true };
  }
  const { system } = columns;
  const hasSystemColumn = system && winner.rows.some((row) => typeof valueAt(row, system) === "string");
  for (const field of Object.keys(MEDIA_OF_FIELD) as MapField[]) if (mapped[field]) columns[field] = mapped[field];
  const name = (winner.name === "messages" && dialectOf(winner.rows, columns)) || winner.name;
  return { name, columns, turnKeys, hasSystemColumn };
}

/** Many rows of a dialect are plain messages too, so one row that is not decides. */
function dialectOf(rows: Json[], columns: Columns): Dialect | undefined {
  for (const row of rows) {
    const [turns, system, tools] = [columns.messages, columns.system, columns.tools].map((column) => {
      const value = column && valueAt(row, column);
      const list = typeof value === "string" ? parseCell(value) : value;
      return Array.isArray(list) ? list : [];
    });
    const dialect = turns.map(dialectOfTurn).find(Boolean) ?? tools.map(dialectOfTool).find(Boolean);
    if (dialect) return dialect;
    if (isObject(system[0]) && typeof system[0].text === "string") return system[0].type ? "anthropic" : "bedrock";
  }
  return undefined;
}

/** The row's top-level keys that the shape reads, but for `MEDIA_COLUMNS` that were not mapped. */
export function columnsOf({ name, columns }: Shape): string[] {
  const keys = Object.values(columns).flatMap(({ steps }) => (typeof steps[0] === "string" ? [steps[0]] : []));
  if (name === "tokenized") keys.push(...TOKEN_COLUMNS);
  if (name.startsWith("gemini")) keys.push(...GEMINI_SYSTEM_KEYS);
  if (name === "swift_preference") keys.push("rejected_response", "rejected_messages", "rejected_tools");
  return [...new Set(keys)];
}

/** The top-level keys that any shape may read, so that detection need decode no others. */
export function columnsToDetect(map: Record<string, string> = {}): string[] {
  const usual = SIGNATURES.flatMap(({ required, optional }) => Object.values({ ...required, ...optional }).flat());
  return [
    ...new Set(
      [...usual, ...TELLING_KEYS, ...Object.values(map)].flatMap((path) => [path, String(nestedColumn(path).steps[0])]),
    ),
  ];
}

function fieldsOf(keys: Keys): [MapField, string[]][] {
  return Object.entries(keys) as [MapField, string[]][];
}

function voteOf(row: Json, mapped: Columns): { name: ShapeName; signature: Signature } | undefined {
  for (const signature of SIGNATURES) {
    const keys = { ...signature.required, ...signature.optional };
    if (!Object.keys(mapped).every((field) => field in keys || field in MEDIA_OF_FIELD)) continue;
    const get = (field: MapField): Json | undefined => {
      const column = mapped[field] ?? findColumn(row, field, keys[field] ?? [], mapped);
      return (column && valueAt(row, column)) ?? undefined;
    };
    if (fieldsOf(signature.required).some(([field]) => get(field) === undefined)) continue;
    const name = signature.name(get, mapped, row);
    if (name) return { name, signature };
  }
  return undefined;
}

function isTaken(key: string, mapped: Columns): boolean {
  return Object.values(mapped).some(({ path }) => path.toLowerCase() === key);
}

function findColumn(row: Json, field: MapField, keys: string[], mapped: Columns): Column | undefined {
  const isWholeRow = field === "messages" ? Array.isArray(row) : field === "text" && typeof row === "string";
  if (isWholeRow) return { path: "", steps: [] };
  if (!isObject(row)) return undefined;
  for (const key of keys.filter((key) => !isTaken(key, mapped))) {
    const own = spellingOf(row, key);
    const column = own === undefined || own === key ? nestedColumn(key) : { ...columnAt(own), usualKey: key };
    if ((valueAt(row, column) ?? null) !== null) return column;
  }
  return undefined;
}

function commonestColumn(rows: Json[], field: MapField, keys: string[], mapped: Columns): Column | undefined {
  const found = rows.flatMap((row) => findColumn(row, field, keys, mapped) ?? []);
  const counts = new Map<string, number>();
  for (const { path } of found) counts.set(path, (counts.get(path) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return found.find(({ path }) => counts.get(path) === most);
}

function unknownShape(sample: Json[], mapped: Columns): InputError {
  const names = namesIn(sample);
  if (names.includes("message_tree_id")) {
    return new InputError({
      code: "unknown-shape",
      message: `The rows are OASST trees, with the columns ${listed(names)}.`,
      fix: "Turn them into preference pairs first.",
      action: { kind: "run-job", job: "pairs" },
    });
  }
  const fields = Object.keys(mapped);
  const value = suggestMapping(sample);
  return new InputError({
    code: "unknown-shape",
    message: `The rows have no known shape${fields.length > 0 ? ` with only ${fields.join(" and ")} mapped` : ""}. Their columns are ${listed(names)}.`,
    fix: value
      ? "Map the columns as their names and values suggest."
      : "Map the columns to fields, as FIELD=COLUMN: user and assistant; prompt and completion; text; messages; or chosen and rejected.",
    action: { kind: "set-option", option: "map", ...(value && { value }) },
  });
}
