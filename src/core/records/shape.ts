import { InputError } from "../../contracts/errors";
import { MAP_FIELDS, type MapField, type ShapeName } from "../../contracts/shapes";
import { parseCell } from "../../json/cell";
import { isObject, type Json, keysOf } from "../../json/value";
import { type Column, columnAt, nestedColumn, spellingOf, valueAt } from "./column";
import { isShareGptTurn, isTranscript, type TurnKeys } from "./turns";

type Columns = Partial<Record<MapField, Column>>;

/** How to read a dataset's rows. It is plain data, so it can cross threads. */
export interface Shape {
  name: ShapeName;
  columns: Columns;
  turnKeys: TurnKeys;
  /** Whether the sample has a system prompt in a column of its own, which makes pairs of strings conversations. */
  hasSystemColumn?: boolean;
  /** Under a trainer: which of its datasets the rows are of. The trainer then decides which rows can be used. */
  trainerDataset?: number;
}

/** The usual keys of each field, the likeliest first. */
type Keys = Partial<Record<MapField, string[]>>;

interface Layout {
  required: Keys;
  optional: Keys;
  /** The shape of a row that has the required fields, or nothing if its values rule this layout out. */
  name(get: (field: MapField) => Json | undefined, map: Columns): ShapeName | undefined;
}

const TURNS = ["messages", "conversations", "conversation"];
const CHAT: Keys = {
  tools: ["tools"],
  documents: ["documents"],
  chat_template_kwargs: ["chat_template_kwargs"],
  system: ["system", "system_prompt"],
};
const LABEL = ["label", "kto_tag"];
const PAIR: Keys = { chosen: ["chosen"], rejected: ["rejected"] };
const PAIR_EXTRAS: Keys = { ...CHAT, margin: ["margin"] };

/** The more specific first: a preference row often has `messages` too, and an Alpaca row `text`. */
const LAYOUTS: Layout[] = [
  {
    required: { input_ids: ["input_ids"] },
    optional: { labels: ["labels"] },
    name: () => "tokenized",
  },
  {
    required: { prompt: ["input.messages"], chosen: ["preferred_output"], rejected: ["non_preferred_output"] },
    optional: { tools: ["input.tools"] },
    name: (_, map) => (map.chosen ? undefined : "openai_preference"),
  },
  {
    required: { ...PAIR, instruction: ["instruction"] },
    optional: { ...PAIR_EXTRAS, input: ["input"], history: ["history"] },
    name: () => "preference",
  },
  {
    required: PAIR,
    optional: { ...PAIR_EXTRAS, prompt: ["prompt", "conversations", "question", "messages", "input"] },
    name: (get) => {
      if (isShareGptTurn(firstTurn(get("chosen")))) return "sharegpt_preference";
      return isTranscript(get("chosen")) ? "transcript_preference" : "preference";
    },
  },
  ...[{ prompt: ["prompt"], completion: ["completion"] }, { messages: TURNS }].map(
    (example): Layout => ({
      required: { ...example, label: LABEL },
      optional: CHAT,
      // A label of 0 or 1 is as likely to be a class, so it counts only when the user says so.
      name: (get, map) =>
        map.label || /^(true|false)$/i.test(labelText(get("label"))) ? "unpaired_preference" : undefined,
    }),
  ),
  {
    required: { messages: TURNS },
    optional: CHAT,
    name: (get) => {
      const turn = firstTurn(get("messages"));
      if (turn === undefined) return undefined;
      return isShareGptTurn(turn) ? "sharegpt" : "messages";
    },
  },
  {
    required: { prompt: ["prompt"], completion: ["completion"] },
    optional: CHAT,
    name: (get) =>
      holdsTurns(get("prompt")) || holdsTurns(get("completion")) ? "chat_prompt_completion" : "prompt_completion",
  },
  {
    required: { instruction: ["instruction"], output: ["output", "response"] },
    optional: { ...CHAT, input: ["input", "context"], history: ["history"] },
    name: () => "alpaca",
  },
  {
    required: { user: ["user"], assistant: ["assistant"] },
    optional: { ...CHAT, history: ["history"] },
    name: () => "user_assistant",
  },
  { required: { text: ["text"] }, optional: {}, name: () => "text" },
  // Last, so that a row whose turns are broken is told so, and not that its shape is unknown.
  { required: { messages: TURNS }, optional: CHAT, name: () => "messages" },
];

function labelText(value: Json | undefined): string {
  return typeof value === "string" || typeof value === "boolean" ? String(value).trim() : "";
}

function firstTurn(value: Json | undefined): Json | undefined {
  const parsed = typeof value === "string" ? parseCell(value) : value;
  const first = Array.isArray(parsed) ? parsed[0] : parsed;
  return isObject(first) ? first : undefined;
}

/** Whether a value is turns, and not text. A string must parse as a list of turns, since any text may be JSON. */
export function holdsTurns(value: Json | undefined): boolean {
  if (typeof value !== "string") return firstTurn(value) !== undefined;
  if (!/^\s*\[\s*\{/.test(value)) return false;
  const turn = firstTurn(value);
  if (!isObject(turn)) return false;
  const has = (key: string): boolean => spellingOf(turn, key) !== undefined;
  return (has("role") && has("content")) || (has("from") && has("value"));
}

/** The shape of most of the sample's rows. With no rows it is `messages`, so that the caller can report why. */
export function detectShape(sample: Json[], map: Record<string, string> = {}): Shape {
  const { mapped, turnKeys } = readMap(map, sample);
  if (sample.length === 0) return { name: "messages", columns: { messages: columnAt("messages") }, turnKeys };
  const votes = new Map<string, { name: ShapeName; layout: Layout; rows: Json[] }>();
  for (const row of sample) {
    const vote = voteOf(row, mapped);
    if (!vote) continue;
    const key = `${vote.name} ${Object.keys(vote.layout.required)}`;
    if (!votes.has(key)) votes.set(key, { ...vote, rows: [] });
    votes.get(key)?.rows.push(row);
  }
  const [winner] = [...votes.values()].sort((a, b) => b.rows.length - a.rows.length);
  if (!winner) throw unknownShape(sample, mapped);
  const columns: Columns = {};
  for (const [field, keys] of fieldsOf({ ...winner.layout.required, ...winner.layout.optional })) {
    const column = mapped[field] ?? commonestColumn(winner.rows, field, keys, mapped);
    // These may first appear after the sample ends.
    const mayComeLater = field !== "prompt" && !isTaken(keys[0], mapped);
    if (column || mayComeLater) columns[field] = column ?? { ...nestedColumn(keys[0]), isUnseen: true };
  }
  const { system } = columns;
  const hasSystemColumn = system && winner.rows.some((row) => typeof valueAt(row, system) === "string");
  return { name: winner.name, columns, turnKeys, hasSystemColumn };
}

/** The row's top-level keys that the shape reads. */
export function columnsOf(shape: Shape): string[] {
  return [
    ...new Set(Object.values(shape.columns).flatMap(({ steps }) => (typeof steps[0] === "string" ? [steps[0]] : []))),
  ];
}

/** The top-level keys that any shape may read, so that detection need decode no others. */
export function columnsToDetect(map: Record<string, string> = {}): string[] {
  const usual = LAYOUTS.flatMap(({ required, optional }) => Object.values({ ...required, ...optional }).flat());
  return [...new Set([...usual, ...Object.values(map)].flatMap((path) => [path, String(nestedColumn(path).steps[0])]))];
}

function fieldsOf(keys: Keys): [MapField, string[]][] {
  return Object.entries(keys) as [MapField, string[]][];
}

function voteOf(row: Json, mapped: Columns): { name: ShapeName; layout: Layout } | undefined {
  for (const layout of LAYOUTS) {
    const keys = { ...layout.required, ...layout.optional };
    if (!Object.keys(mapped).every((field) => field in keys)) continue;
    const get = (field: MapField): Json | undefined => {
      const column = mapped[field] ?? findColumn(row, field, keys[field] ?? [], mapped);
      return (column && valueAt(row, column)) ?? undefined;
    };
    if (fieldsOf(layout.required).some(([field]) => get(field) === undefined)) continue;
    const name = layout.name(get, mapped);
    if (name) return { name, layout };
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

function readMap(map: Record<string, string>, sample: Json[]): { mapped: Columns; turnKeys: TurnKeys } {
  const mapped: Columns = {};
  const turnKeys: TurnKeys = {};
  const names = namesIn(sample);
  for (const [field, path] of Object.entries(map)) {
    if (!Object.hasOwn(MAP_FIELDS, field)) {
      const swapped = Object.hasOwn(MAP_FIELDS, path) ? `Did you mean --map ${path}=${field}? ` : "";
      throw new InputError({
        code: "bad-map",
        message: `--map knows no field ${JSON.stringify(field)}.`,
        fix: `${swapped}The fields are ${Object.keys(MAP_FIELDS).join(", ")}.`,
      });
    }
    if (field === "role" || field === "content") {
      turnKeys[field] = path;
      continue;
    }
    const own = names.includes(path) ? path : names.find((name) => name.trim().toLowerCase() === path.toLowerCase());
    const column = own === undefined ? nestedColumn(path) : columnAt(own);
    if (sample.length > 0 && (column.steps.length === 0 || sample.every((row) => valueAt(row, column) === undefined))) {
      throw new InputError({
        code: "bad-map",
        message: `The first rows have no column ${JSON.stringify(path)}, which --map names for ${field}.`,
        fix: `Their columns are ${listed(names)}.`,
      });
    }
    mapped[field as MapField] = column;
  }
  return { mapped, turnKeys };
}

function namesIn(sample: Json[]): string[] {
  return [...new Set(sample.flatMap((row) => (isObject(row) ? keysOf(row) : [])))];
}

function listed(names: string[]): string {
  const shown = names.slice(0, 30).map((name) => JSON.stringify(name.slice(0, 80)));
  return names.length === 0 ? "none" : shown.join(", ") + (names.length > shown.length ? " and more" : "");
}

function unknownShape(sample: Json[], mapped: Columns): InputError {
  const names = namesIn(sample);
  if (names.includes("message_tree_id")) {
    return new InputError({
      code: "unknown-shape",
      message: `The rows are OASST trees, with the columns ${listed(names)}.`,
      fix: "Turn them into preference pairs first, with tokenloom pairs.",
    });
  }
  const fields = Object.keys(mapped);
  const [first = "COLUMN", second = "COLUMN"] = names.map((name) => (/^[\w.-]+$/.test(name) ? name : "COLUMN"));
  return new InputError({
    code: "unknown-shape",
    message: `The rows have no known shape${fields.length > 0 ? ` with only ${fields.join(" and ")} mapped` : ""}. Their columns are ${listed(names)}.`,
    fix: `Say which column holds what, as in --map user=${first} --map assistant=${second}; or map prompt and completion, text, messages, or chosen and rejected.`,
  });
}
