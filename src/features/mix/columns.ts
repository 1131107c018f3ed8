// Which of the sources' other columns go into the mix. Loaders fail on a column that changes its type or comes late.
import { refuseOption, setOption } from "../../contracts/errors";
import type { MixOptions } from "../../contracts/mix";
import { formatList } from "../../contracts/wording";
import { describeColumns, kindsOfColumns } from "../../core/records/describe-columns";
import { MEDIA_COLUMNS } from "../../core/records/media";
import { toMessagesRow } from "../../core/records/rewrite";
import { columnsOf, columnsToDetect } from "../../core/records/shape";
import { entriesOf, type Json, type JsonObject, objectOf } from "../../json/value";
import type { RecordRow } from "../../pass/row";
import { readingOf } from "../../pass/source";
import type { JobContext } from "../../worker/context";
import type { OpenSource } from "./open-sources";
import { isMediaColumn, modelColumns, PROMPTS } from "./output-row";

/** Gives the columns to carry over, and has each source decode them. */
export function chooseColumns(sources: OpenSource[], kind: string, options: MixOptions, context: JobContext): string[] {
  const { keepColumns, sourceColumn } = options;
  const isText = !options.tokenize && !options.pack;
  const others = sources.map((source) => kindsOfColumns(source.sample.map((row) => otherColumns(row, source))));
  const names = [...new Set(others.flatMap((kinds) => [...kinds.keys()]))].filter((name) => name !== sourceColumn);
  const stray = keepColumns.find((name) => !names.includes(name));
  if (stray !== undefined) {
    const columns = describeColumns(sources.flatMap((source) => source.sample.map((row) => otherColumns(row, source))));
    refuseOption(
      `No source has a column "${stray}" beside those that the model sees.`,
      columns,
      setOption("keepColumns"),
    );
  }
  // A trainer takes a column such as "prompt" for a sign of another shape.
  const telling = new Set(columnsToDetect());
  if (/^(messages|text|prompt|completion|chosen|rejected|labels?|tools|input_ids|attention_mask)$/.test(sourceColumn))
    refuseOption(
      `Trainers read the column "${sourceColumn}".`,
      "Put the source in another.",
      setOption("sourceColumn"),
    );
  const isShared = (name: string): boolean => {
    const kinds = new Set(others.flatMap((columns) => [...(columns.get(name) ?? ["nothing"])]));
    return kinds.size === 1 && /string|number|boolean/.test([...kinds][0]) && !telling.has(name);
  };
  const kept = isText ? names.filter((name) => kind === PROMPTS || keepColumns.includes(name) || isShared(name)) : [];
  const leftOut = names.filter((name) => !kept.includes(name));
  if (isText && leftOut.length > 0) {
    context.warn({
      code: "columns-left-out",
      severity: "info",
      message: `These columns do not reach the model, and are left out: ${formatList(leftOut)}.`,
      fix: "Name those that you want to keep.",
      action: setOption("keepColumns"),
      at: { file: "" },
    });
  }
  for (const source of sources) {
    source.columns?.push(...kept, ...MEDIA_COLUMNS, ...(source.dataset.columns ?? []).filter(isMediaColumn));
  }
  if (isText) warnOfForms(sources, context);
  return kept;
}

function otherColumns(row: RecordRow, source: OpenSource): Json {
  const shape = readingOf(source, row.at.file);
  const converted = toMessagesRow(row.value, row.record, shape);
  const taken = [...Object.keys(modelColumns(row, shape, {})), ...(converted ? [] : columnsOf(shape))];
  return objectOf(entriesOf(converted ?? (row.value as JsonObject)).filter(([name]) => !taken.includes(name)));
}

function warnOfForms(sources: OpenSource[], context: JobContext): void {
  const formOf = ({ record }: RecordRow): string =>
    record.kind === "text" ? "text" : record.kind === "tokenized" ? "input_ids" : "messages";
  const forms = new Set(sources.flatMap(({ sample }) => sample.slice(0, 1).map(formOf)));
  if (forms.size <= 1) return;
  context.warn({
    code: "mixed-kinds",
    severity: "warning",
    message: `Some rows of the mix have ${[...forms].map((form) => `"${form}"`).join(", and others ")}. Most trainers read one such column.`,
    fix: "Write token ids, which every row has.",
    action: setOption("tokenize", true),
    at: { file: "" },
  });
}
