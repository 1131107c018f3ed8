import { InputError, setOption } from "../../contracts/errors";
import { parseCell } from "../../json/cell";
import { isObject, type Json, type JsonObject } from "../../json/value";
import { valueAt as columnValue, nestedColumn, spellingOf } from "../records/column";
import { namesIn } from "../records/mapping";
import { RowFault } from "../records/row-fault";
import {
  type Item,
  listAt,
  NoContext,
  numberAt,
  objectAt,
  pairsOf,
  requireAtMost,
  type SourceRules,
  sideAt,
} from "./item";
import { MAX_ANSWERS_TO_DRAW_FROM } from "./pairing";

/** Where a row keeps its answers, and what says which is better. */
export interface ScoredColumns {
  prompt: string;
  answers: string;
  /** `scores`: higher is better. `ranks`: lower is. `choice`: the winner's place, from 0. */
  ratedBy: "scores" | "ranks" | "choice";
  ratings: string;
  /** Whether a row is one answer, to be compared with the other rows of its prompt. */
  isOnePerRow: boolean;
}

const PROMPTS = ["prompt", "instruction", "question", "query"];
const LISTS = ["answers", "responses", "completions", "candidates", "generations"];
const TEXTS = ["answer", "response", "completion", "text", "content"];
const SCORES = ["score", "overall_score", "rating", "reward"];
const RATING_KINDS = { scores: "scores", score: "scores", ranks: "ranks", rank: "ranks", choice: "choice" } as const;

/** In the row's own spelling. */
function firstOf(row: JsonObject, names: string[]): string | undefined {
  return names.map((name) => spellingOf(row, name)).find((key) => key !== undefined);
}

const usual = (key: string | undefined): string | undefined => key?.trim().toLowerCase();

/** The columns that `--map` names, if it names any of scored answers. */
export function mappedColumns(map: Record<string, string>, rows: JsonObject[]): ScoredColumns | undefined {
  const ratingFields = Object.keys(map).filter((name): name is keyof typeof RATING_KINDS =>
    Object.hasOwn(RATING_KINDS, name),
  );
  const answers = map.answers ?? map.answer;
  if (ratingFields.length === 0 && map.answers === undefined) return undefined;
  const prompt = map.prompt ?? firstOf(rows[0] ?? {}, PROMPTS);
  const isOnePerRow = map.answers === undefined;
  if (ratingFields.length !== 1 || !answers || !prompt || (isOnePerRow && ratingFields[0] === "choice")) {
    throw new InputError({
      code: "bad-map",
      message: "Scored answers need a prompt, the answers, and one of scores, ranks and choice.",
      fix: "Map, for example, prompt=question, answers=replies and scores=ratings.",
      action: setOption("map"),
    });
  }
  const columns = {
    prompt,
    answers,
    ratedBy: RATING_KINDS[ratingFields[0]],
    ratings: map[ratingFields[0]],
    isOnePerRow,
  };
  for (const path of [prompt, answers, columns.ratings]) requireColumns(path, rows);
  return columns;
}

function requireColumns(paths: string, rows: JsonObject[]): void {
  const names = namesIn(rows);
  if (names.includes(paths)) return;
  const has = (path: string): boolean => names.some((name) => usual(name) === usual(path));
  const missing = paths.split(",").find((path) => !has(path) && !has(path.split(/[.[]/)[0]));
  if (missing === undefined) return;
  const message = `There is no column "${missing}". The columns are: ${names.join(", ")}.`;
  throw new InputError({ code: "bad-map", message, fix: "Map one of them.", action: setOption("map") });
}

/** The columns of a row that uses the usual names, as UltraFeedback and Nectar do. */
export function usualColumns(row: Json): ScoredColumns | undefined {
  if (!isObject(row) || firstOf(row, ["chosen"])) return undefined;
  const prompt = firstOf(row, PROMPTS);
  if (!prompt) return undefined;
  const list = firstOf(row, LISTS);
  const cell = list && row[list];
  const items = typeof cell === "string" ? parseCell(cell) : cell;
  const first = Array.isArray(items) ? items[0] : undefined;
  if (typeof first === "string") {
    const ratings = firstOf(row, ["scores", "ratings", "rewards", "ranks"]);
    const ratedBy = usual(ratings) === "ranks" ? "ranks" : "scores";
    return list && ratings ? { prompt, answers: list, ratedBy, ratings, isOnePerRow: false } : undefined;
  }
  const [holder, prefix] = isObject(first) ? [first, `${list}[].`] : [row, ""];
  const [text, score] = [firstOf(holder, TEXTS), firstOf(holder, [...SCORES, "rank"])];
  if (!text || !score) return undefined;
  const ratedBy = usual(score) === "rank" ? "ranks" : "scores";
  return { prompt, answers: prefix + text, ratedBy, ratings: prefix + score, isOnePerRow: holder === row };
}

/** A column, a path such as `a.b` or `list[].b`, or several of those with commas between them. */
function valueAt(row: JsonObject, path: string): Json | undefined {
  if (Object.hasOwn(row, path)) return row[path];
  if (path.includes(",")) return path.split(",").map((part) => valueAt(row, part) ?? null);
  const split = path.indexOf("[].");
  if (split < 0) return columnValue(row, nestedColumn(path));
  // An item that lacks the field keeps its place, or answers would get each other's scores.
  const [list, rest] = [path.slice(0, split), nestedColumn(path.slice(split + 3))];
  return listAt(valueAt(row, list), list).map((item) => columnValue(item, rest) ?? null);
}

function pathOfItem(path: string, place: number): string {
  if (path.includes(",")) return path.split(",")[place] ?? path;
  return path.includes("[]") ? path.replace("[]", `[${place}]`) : `${path}[${place}]`;
}

export function readScoredRow(value: Json, columns: ScoredColumns, rules: SourceRules): Item[] {
  const row = objectAt(value, "");
  const promptValue = valueAt(row, columns.prompt) ?? undefined;
  if (promptValue === undefined) throw new NoContext(columns.prompt);
  const prompt = sideAt(promptValue, columns.prompt);
  const ratings = valueAt(row, columns.ratings);
  const sign = columns.ratedBy === "ranks" ? -1 : 1;
  if (columns.isOnePerRow) {
    const answer = sideAt(valueAt(row, columns.answers), columns.answers);
    return [{ kind: "scored", prompt, answer, score: sign * numberAt(ratings, columns.ratings) }];
  }

  const answers = listAt(valueAt(row, columns.answers), columns.answers).map((answer, place) =>
    sideAt(answer, pathOfItem(columns.answers, place)),
  );
  if (columns.ratedBy !== "choice") {
    const scores = listAt(ratings, columns.ratings, answers.length).map(
      (score, place) => sign * numberAt(score, pathOfItem(columns.ratings, place)),
    );
    if (!rules.drawsPairs || answers.length < 2) return pairsOf(prompt, answers, scores, rules);
    requireAtMost(MAX_ANSWERS_TO_DRAW_FROM, answers);
    return answers.map((answer, place) => ({ kind: "listed", prompt, answer, score: scores[place] }));
  }
  const choice = numberAt(ratings, columns.ratings);
  const chosen = answers[choice];
  if (chosen === undefined) {
    const message = `"${columns.ratings}" is ${choice}, not a number from 0 to ${answers.length - 1}.`;
    throw new RowFault(columns.ratings, message, "Mend it, or drop the row.");
  }
  return answers.filter((_, place) => place !== choice).map((rejected) => ({ kind: "pair", prompt, chosen, rejected }));
}
