// A row as people read it.

import type { ShownImage } from "../../contracts/preview";
import type { Problem } from "../../contracts/problem";
import {
  type Lengths,
  type RowDetail,
  type RowSummary,
  type ShownText,
  searchPattern,
  type Turn,
} from "../../contracts/rows-view";
import type { Row } from "../../core/datasets/dataset";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import { contentText, partText, REASONING_KEYS } from "../../core/records/content";
import { type Conversation, type DataRecord, type Example, examplesOf, type Message } from "../../core/records/record";
import { columnsOf, type Shape } from "../../core/records/shape";
import { asBuffer } from "../../io/bytes";
import { stringifyJson } from "../../json/stringify";
import { entriesOf, isObject, type Json } from "../../json/value";
import { type EncodedRow, readRow, warningsOf } from "../../pass/row";
import { lengthsByMeasure, measureRow, sideLengths } from "../../pass/row-lengths";
import { type ExampleWithImages, type ImagePlacer, imagePlacer } from "./images";
import { matchIn } from "./search";

const SNIPPET_LENGTH = 200;
/** A view slows down past these. Copying a row gives all of it. */
const [LONGEST_PART, LONGEST_RAW, MOST_TURNS] = [100_000, 500_000, 1000];

/** `problem` is the row's fault, or else its first warning. */
function interpret(
  row: Row,
  shape?: Shape,
  encoder?: Encoder,
): { record?: DataRecord; problem?: Problem; lengths: Lengths; sides?: RowDetail["sides"]; encoded?: Encoded[] } {
  const read = shape && readRow(row, shape);
  const lengths: Lengths = {};
  if (!read || read.problem) return { problem: (read ?? row).problem, lengths };
  const { measured, row: mended = read } = encoder ? measureRow(read, encoder.tokenizer, encoder) : {};
  for (const [measure, length] of measured ? lengthsByMeasure(measured) : []) {
    lengths[measure] ??= [];
    lengths[measure].push(length);
  }
  const sides = "sides" in mended ? sideLengths((mended as EncodedRow).sides) : undefined;
  return {
    record: read.record,
    lengths,
    sides,
    encoded: (mended as Partial<EncodedRow>).sides,
    problem: measured?.failure?.problem ?? warningsOf(mended)[0],
  };
}

export function summaryOf(row: Row, search: string, shape?: Shape, encoder?: Encoder): RowSummary {
  const { record, problem, lengths } = interpret(row, shape, encoder);
  const match = search ? matchIn(row, searchPattern(search)) : undefined;
  const start = Math.max((match?.search(searchPattern(search)) ?? 0) - 16, 0);
  const text = match ?? (record ? openingOf(examplesOf(record)[0]) : (problem?.message ?? valuesOf(row.value)));
  const snippet =
    (start > 0 ? "…" : "") +
    text
      .slice(start, start + SNIPPET_LENGTH)
      .replace(/\s+/g, " ")
      .trim();
  return { row: row.at.row, snippet: snippet.toWellFormed(), lengths, hasProblem: problem?.severity === "error" };
}

/** System prompts are often all alike, so the user's first words tell rows apart best. */
function openingOf(example: Example): string {
  if (example.kind === "tokenized") return example.inputIds.slice(0, SNIPPET_LENGTH).join(" ");
  if (example.kind !== "conversation")
    return example.kind === "text" ? example.text : example.prompt || example.completion;
  const message = example.messages.find(({ role }) => role === "user") ?? example.messages.at(0);
  return message ? contentText(message) : "";
}

function valuesOf(value: Json = null): string {
  const values = isObject(value) ? entriesOf(value).map(([, item]) => item) : [value];
  return values
    .map((item) => (typeof item === "string" ? item : stringifyJson(item)).slice(0, SNIPPET_LENGTH))
    .join(" · ");
}

export function detailOf(row: Row, wholeText: boolean, shape?: Shape, encoder?: Encoder, mediaDir?: string): RowDetail {
  const { record, problem, lengths, sides, encoded } = interpret(row, shape, encoder);
  const used = record && shape ? columnsOf(shape).map((name) => name.toLowerCase()) : [];
  if (record && examplesOf(record).some((example) => "media" in example)) used.push("image", "images");
  const fields: [string, Json][] = isObject(row.value)
    ? entriesOf(row.value)
    : row.value === undefined || record
      ? []
      : [["row", row.value]];
  const others = fields
    .filter(([name]) => !used.includes(name.trim().toLowerCase()))
    .slice(0, MOST_TURNS)
    .map(
      ([name, value]): Turn => ({
        role: name,
        length: !record && typeof value === "string" ? encoder?.tokenizer.count(value) : undefined,
        parts: [partOf(value)],
      }),
    );
  const raw =
    row.value === undefined ? asBuffer(row.bytes ?? new Uint8Array()).toString() : stringifyJson(row.value, 2);
  const sections = [
    ...(record ? sectionsOf(record, imagePlacer(row.at.file, mediaDir, encoded), encoder) : []),
    { title: record && "Other fields", turns: others },
  ];
  return {
    at: row.at,
    problem,
    lengths,
    sides,
    sections: sections.filter(({ turns }) => turns.length > 0),
    raw: shown(raw, wholeText ? Infinity : LONGEST_RAW),
  };
}

function sectionsOf(record: DataRecord, place: ImagePlacer, encoder?: Encoder): RowDetail["sections"] {
  if (record.kind === "unpaired")
    return [
      {
        title: record.label ? "Labelled as good" : "Labelled as bad",
        turns: turnsOf(place(record.example, 0), encoder),
      },
    ];
  if (record.kind !== "preference") return [{ turns: turnsOf(place(record, 0), encoder) }];
  const { chosen } = record;
  const numShared =
    chosen.kind === "completion"
      ? 1
      : headersOf(chosen).length + (chosen.numPromptMessages ?? chosen.messages.length - 1);
  const [better, worse] = [chosen, record.rejected].map((side, index) => turnsOf(place(side, index), encoder));
  return [
    { title: "Prompt", turns: better.slice(0, numShared) },
    { title: "Chosen", turns: better.slice(numShared) },
    { title: "Rejected", turns: worse.slice(numShared) },
  ];
}

function turnsOf({ example, imageFor, loose }: ExampleWithImages, encoder?: Encoder): Turn[] {
  const textTurn = (role: string, text: string): Turn => ({
    role,
    length: encoder?.tokenizer.count(text),
    parts: [...loose.splice(0).map(imagePart), partOf(text)],
  });
  const idsTurn = (role: string, ids: number[]): Turn => ({
    role,
    length: ids.length,
    parts: [{ ...shown(ids.join(" ")), isCode: true }],
  });
  switch (example.kind) {
    case "text":
      return [textTurn("text", example.text)];
    case "completion":
      return [textTurn("prompt", example.prompt), textTurn("completion", example.completion)];
    case "tokenized":
      return [idsTurn("input_ids", example.inputIds), ...(example.labels ? [idsTurn("labels", example.labels)] : [])];
    case "conversation": {
      const turns = example.messages.slice(0, MOST_TURNS).map((message) => ({
        role: message.role,
        length: encoder?.tokenizer.count(contentText(message)),
        // A call or reasoning is no content, and would seem to cost nothing.
        parts: partsOf(message, imageFor).map((part) =>
          part.label && !/^(tool_call_id|name|weight)$/.test(part.label)
            ? { ...part, length: encoder?.tokenizer.count(part.text) }
            : part,
        ),
      }));
      const numHidden = example.messages.length - turns.length;
      return [
        ...headersOf(example),
        ...turns,
        ...(numHidden > 0 ? [{ role: `${numHidden} more turns`, parts: [] }] : []),
      ];
    }
  }
}

function headersOf({ tools, documents, variables }: Conversation): Turn[] {
  const headers: [string, Json | undefined][] = [
    [`tools (${tools?.length})`, tools],
    [`documents (${documents?.length})`, documents],
    ["chat_template_kwargs", variables],
  ];
  return headers.flatMap(([role, value]) => (value ? { role, parts: [partOf(value)], isFolded: true } : []));
}

function imagePart(image: ShownImage): Turn["parts"][number] {
  return { ...shown(""), image };
}

function partsOf(message: Message, imageFor: ExampleWithImages["imageFor"]): Turn["parts"] {
  const entries = entriesOf(message).filter(([key, value]) => key !== "role" && value !== null && value !== "");
  const rank = ([key]: [string, Json]): number =>
    REASONING_KEYS.some((name) => name === key) ? 0 : key === "content" ? 1 : 2;
  return entries
    .sort((a, b) => rank(a) - rank(b))
    .flatMap(([key, value]) => {
      if (key === "tool_calls" && Array.isArray(value)) return value.map(callPart);
      if (key !== "content") return partOf(value, key);
      if (!Array.isArray(value)) return partOf(value);
      return value.map((part) => {
        const image = imageFor(part);
        return image ? imagePart(image) : partOf(partText(part) ?? part);
      });
    });
}

function callPart(call: Json): Turn["parts"][number] {
  const callee = isObject(call) && isObject(call.function) ? call.function : call;
  if (!isObject(callee) || typeof callee.name !== "string") return partOf(call, "tool call");
  return { ...partOf(callee.arguments ?? "", `calls ${callee.name}`), isCode: true };
}

function partOf(value: Json, label?: string): Turn["parts"][number] {
  return typeof value === "string"
    ? { ...shown(value), label }
    : { ...shown(stringifyJson(value, 2)), label, isCode: true };
}

function shown(text: string, limit = LONGEST_PART): ShownText {
  return { text: text.slice(0, limit), numHidden: Math.max(text.length - limit, 0) };
}
