import { isObject, type Json } from "../../json/value";
import { type Item, listAt, NoContext, numberAt, objectAt, pairsOf, type SourceRules, stringAt } from "./item";

export function isWebgptRow(row: Json): boolean {
  if (Array.isArray(row)) return row.length === 2 && row.every((side) => isObject(side) && "question" in side);
  return isObject(row) && "question" in row && "answer_0" in row && "score_0" in row;
}

/** OpenAI's file has a list of two answers on each line; the Hub's form numbers the columns. */
export function readWebgptRow(row: Json, rules: SourceRules): Item[] {
  const isOriginal = Array.isArray(row);
  const sides = isOriginal
    ? listAt(row, "", 2).map((side, place) => objectAt(side, `[${place}]`))
    : [objectAt(row, ""), objectAt(row, "")];
  const key = (name: string, place: number): string => (isOriginal ? name : `${name}_${place}`);
  const path = (name: string, place: number): string => (isOriginal ? `[${place}].${name}` : key(name, place));

  const questionPath = `${isOriginal ? "[0]." : ""}question.full_text`;
  const question = isObject(sides[0].question) ? sides[0].question.full_text : undefined;
  if (question === undefined || question === null) throw new NoContext(questionPath);
  return pairsOf(
    stringAt(question, questionPath),
    sides.map((side, place) => stringAt(side[key("answer", place)], path("answer", place))),
    sides.map((side, place) => numberAt(side[key("score", place)], path("score", place))),
    rules,
  );
}
