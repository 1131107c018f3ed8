// Repairs a row where the repair is certain. Each repair stands with its rule.
import type { CheckCode } from "../contracts/check-codes";
import { type Edit, locate, pathOfSteps, type Steps, withEdits } from "../core/checks/edits";
import { passagesOf, pathOfPlace } from "../core/checks/passages";
import type { RowToRepair, Rule, RuleSettings } from "../core/checks/rule";
import { RULES } from "../core/checks/rules.generated";
import { redact, secretsIn } from "../core/checks/secrets";
import type { Encoded, Encoder } from "../core/encode/encoder";
import { spellingOf } from "../core/records/column";
import { MEDIA_OF_FIELD } from "../core/records/media";
import { examplesOf } from "../core/records/record";
import type { Shape } from "../core/records/shape";
import { holdsTurns } from "../core/records/turns";
import { parseCell } from "../json/cell";
import { isObject, type Json } from "../json/value";
import { encodeRow, type RecordRow, readRow } from "./row";

/** `before` and `after` are given for a string, and hold no secret. */
export interface Change {
  code: CheckCode;
  path: string;
  message: string;
  before?: string;
  after?: string;
}

/** `encoder` is needed if one of the codes `needsTokens`. */
export function createRepairer(
  codes: readonly CheckCode[],
  settings: RuleSettings,
  encoder: Encoder | undefined,
): (row: RecordRow, shape: Shape) => { row: RecordRow; changes: Change[] } {
  const rules = RULES.filter(({ code }) => codes.includes(code));
  return (given, shape) => {
    const toRepair = (value: Json): Draft | undefined => {
      const row = readRow({ at: given.at, value }, shape);
      return row.problem ? undefined : draftOf(row, shape, encoder, toRepair);
    };
    const expanded = withCellsParsed(given.value, shape);
    let draft = (expanded !== given.value && toRepair(expanded)) || draftOf(given, shape, encoder, toRepair);
    const changes: Change[] = [];
    for (const rule of rules) {
      // A pair's sides may share a place.
      const edits = [
        ...new Map(rule.repair?.(draft, settings).map((edit) => [pathOfSteps(edit.steps), edit])).values(),
      ];
      const next = edits.length > 0 ? toRepair(withEdits(draft.value, edits)) : undefined;
      if (!next || (rule.code !== "secret" && isWorse(next, draft))) continue;
      for (const edit of edits) changes.push(changeOf(rule, edit, draft.value));
      draft = next;
    }
    return changes.length > 0
      ? { row: draft.row, changes: withoutSecrets(changes, draft.value, expanded) }
      : { row: given, changes };
  };
}

/** A template may take a row as it is, take it only when it is mended, or refuse it. */
function isWorse(next: Draft, before: Draft): boolean {
  const grade = (sides?: Encoded[]): number => (!sides ? 0 : sides.some(({ rawFailure }) => rawFailure) ? 1 : 2);
  return grade(next.sides()) < 2 && grade(next.sides()) < grade(before.sides());
}

type Draft = RowToRepair & { row: RecordRow };

function draftOf(row: RecordRow, shape: Shape, encoder: Encoder | undefined, read: RowToRepair["read"]): Draft {
  const { value, record } = row;
  const examples = examplesOf(record).map((example, index) => {
    const side = record.kind !== "preference" ? undefined : index === 0 ? "chosen" : "rejected";
    return {
      example,
      passages: passagesOf(example),
      locate: (place) => locate(value, pathOfPlace(place, side, { value, shape, example })),
    } satisfies RowToRepair["examples"][number];
  });
  let encoded: { sides?: Encoded[]; problem?: unknown } | undefined;
  const sides = (): Encoded[] | undefined => {
    encoded ??= encoder && encodeRow(row, encoder);
    return encoded?.sides;
  };
  const keys = Object.entries(shape.columns).flatMap(([field, { steps }]) =>
    field in MEDIA_OF_FIELD ? [] : [(isObject(value) && spellingOf(value, String(steps[0]))) || steps[0]],
  );
  const columns = [...new Set(keys)].flatMap((key) => locate(value, String(key ?? "")) ?? []);
  return { row, value, record, columns, examples, encoder, sides, read };
}

/** Turns that a CSV cell holds as a string have no places of their own until they are a list. */
function withCellsParsed(row: Json, { columns }: Shape): Json {
  const edits = [columns.messages, columns.prompt, columns.completion, columns.chosen, columns.rejected].flatMap(
    (column): { steps: Steps; to: Json }[] => {
      const { steps, value } = locate(row, column?.path) ?? {};
      const to = typeof value === "string" && holdsTurns(value) ? parseCell(value) : undefined;
      return steps && to ? [{ steps, to }] : [];
    },
  );
  return edits.length > 0 ? withEdits(row, edits) : row;
}

function changeOf({ code }: Rule, { steps, to, what }: Edit, row: Json): Change {
  const path = pathOfSteps(steps);
  const before = locate(row, path)?.value;
  const isShown = code !== "secret" && typeof before === "string" && typeof to === "string";
  return { code, path, message: what, ...(isShown && { before, after: to }) };
}

function withoutSecrets(changes: Change[], ...rows: Json[]): Change[] {
  const secrets = secretsIn(rows);
  for (const change of changes)
    for (const key of ["before", "after"] as const) change[key] &&= redact(change[key], secrets);
  return changes;
}
