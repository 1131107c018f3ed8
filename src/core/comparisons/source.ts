import { InputError, setOption } from "../../contracts/errors";
import type { SourceName } from "../../contracts/pair-reasons";
import { isObject, type Json } from "../../json/value";
import { spellingOf } from "../records/column";
import type { DataRecord } from "../records/record";
import { RowFault } from "../records/row-fault";
import { detectShape, type Shape } from "../records/shape";
import { isGroupedRow, readGroupedRow } from "./grouped";
import type { Item, SourceRules } from "./item";
import { type Form, formOf } from "./pair";
import { readGenerationRow, readRecordRow } from "./records";
import { mappedColumns, readScoredRow, type ScoredColumns, usualColumns } from "./scored";
import { isSummaryRow, readSummaryRow } from "./summaries";
import { isTreeRow, readTreeRow } from "./trees";
import { isWebgptRow, readWebgptRow } from "./webgpt";

const RECOGNIZERS = {
  webgpt: isWebgptRow,
  "summarize-from-feedback": isSummaryRow,
  "oasst-trees": isTreeRow,
  grouped: isGroupedRow,
};

/** How to read a dataset's comparisons. It is plain data, so it can cross threads. */
export type Source =
  | { name: keyof typeof RECOGNIZERS }
  | { name: "scored"; columns: ScoredColumns }
  | { name: Extract<SourceName, "preference" | "unpaired" | "demonstrations">; shape: Shape };

export type GenerationSource = { name: "generations"; shape: Shape; model?: string };

/** The kind of comparisons that most of the sample's rows are. */
export function detectSource(sample: Json[], map: Record<string, string> = {}): Source {
  const mapped = mappedColumns(map, sample.filter(isObject));
  if (mapped) return { name: "scored", columns: mapped };
  if (Object.keys(map).length === 0) {
    const isUsual = (test: (row: Json) => unknown): boolean =>
      sample.filter(test).length * 2 >= Math.max(sample.length, 1);
    for (const name of Object.keys(RECOGNIZERS) as (keyof typeof RECOGNIZERS)[]) {
      if (isUsual(RECOGNIZERS[name])) return { name };
    }
    const [columns] = sample.flatMap((row) => usualColumns(row) ?? []);
    if (isUsual(usualColumns)) return { name: "scored", columns };
  }
  const shape = shapeWithAnswers(sample, map);
  if (shape.name === "unpaired_preference") return { name: "unpaired", shape };
  return { name: shape.name.endsWith("preference") ? "preference" : "demonstrations", shape };
}

function shapeWithAnswers(sample: Json[], map: Record<string, string>): Shape {
  const advice = {
    fix: "Map the columns, as in prompt=A, chosen=B and rejected=C, or prompt=A, answers=B,C and scores=D,E.",
    action: setOption("map"),
  };
  let shape: Shape;
  try {
    shape = detectShape(sample, map);
  } catch (error) {
    if (!(error instanceof InputError) || error.problem.code !== "unknown-shape") throw error;
    const { action = advice.action } = error.problem;
    // A suggested mapping is kept only if it names two answers.
    const isUseful = action.kind !== "set-option" || (isObject(action.value) && "chosen" in action.value);
    throw isUseful ? error : new InputError({ ...error.problem, ...advice });
  }
  if (!["text", "tokenized", "prompt_only"].includes(shape.name)) return shape;
  const message = "The rows have no prompt with answers to compare.";
  throw new InputError({ code: "unknown-shape", message, ...advice });
}

export function detectGenerations(sample: Json[], model?: string): GenerationSource {
  const [first] = sample.filter(isObject);
  const has = (name: string): boolean => first !== undefined && spellingOf(first, name) !== undefined;
  const completion = ["generation", "response", "output", "answer", "text"].find(has);
  const needsMap = completion && has("prompt") && !has("completion");
  return { name: "generations", shape: detectShape(sample, needsMap ? { completion } : {}), model };
}

/** What a row holds, or why it cannot be used. `record` is the row's, where the caller has read it already. */
export function readItems(
  row: Json,
  source: Source | GenerationSource,
  rules: SourceRules,
  record?: DataRecord,
): Item[] | RowFault {
  try {
    switch (source.name) {
      case "webgpt":
        return readWebgptRow(row, rules);
      case "summarize-from-feedback":
        return readSummaryRow(row, rules);
      case "oasst-trees":
        return readTreeRow(row, rules);
      case "grouped":
        return readGroupedRow(row);
      case "scored":
        return readScoredRow(row, source.columns, rules);
      case "preference":
      case "unpaired":
      case "demonstrations":
        return readRecordRow(row, source.shape, record);
      case "generations":
        return readGenerationRow(row, source.shape, source.model);
    }
  } catch (fault) {
    if (fault instanceof RowFault) return fault;
    throw fault;
  }
}

/** Conversational if any of the first rows is, since a conversation loses its roles as a string. */
export function formOfSource(sample: Json[], source: Source, rules: SourceRules): Form {
  if (source.name === "oasst-trees") return "conversational";
  const items = sample.map((row) => readItems(row, source, rules)).flatMap((read) => (Array.isArray(read) ? read : []));
  const sides = items.flatMap((item) =>
    item.kind === "nothing" ? [] : [item.prompt, item.kind === "pair" ? item.chosen : item.answer],
  );
  return sides.some((side) => formOf(side) === "conversational") ? "conversational" : "standard";
}
