// The supervised types that use no chat template: instruction prompts, completion, input_output and ready ids.
import { field, isObject, type Json, type JsonObject } from "../../../json/value";
import type { Loss } from "../../encode/audit";
import type { EncodeOptions, TokenRange } from "../../encode/encoder";
import { specialId } from "../../encode/traits";
import type { Conversation } from "../../records/record";
import type { Shape } from "../../records/shape";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash } from "../failure";
import type { RowEncoder, StartContext } from "../profile";
import { joinPieces, keepFirst, type Piece, sequenceOf, slicePiece, textPiece, tokenPiece } from "../sequence";
import { fitted, lengthOf, tooShort } from "./length";
import { cell, formatted, isTrue, requiredCell, textIn } from "./python-row";
import type { Prompt, Settings } from "./settings";

/** `completion` reads no more of a text than this many sequences. */
const MAX_SEQUENCES_OF_TEXT = 64;

interface Cut {
  piece: Piece;
  kept: TokenRange[];
}

interface Ends {
  addsEos?: boolean;
  stripsBos?: boolean;
}

/** As `tokenizer(text, truncation=True)`, which keeps the post-processor's tokens. An empty text gets no token at all. */
function cutter(tokenizer: Tokenizer, maxLength: number): (text: string, options: EncodeOptions, ends?: Ends) => Cut {
  const { truncationSide } = tokenizer.config;
  const [bos, eos] = [specialId(tokenizer, "bos_token"), specialId(tokenizer, "eos_token")];
  const frame = tokenizer.frames.single;
  const middle = frame.findIndex((part) => "sequence" in part);
  const [head, tail] = [frame.slice(0, middle), frame.slice(middle + 1)].map((parts) =>
    parts.flatMap((part) => ("id" in part ? [tokenPiece(tokenizer, part.id)] : [])),
  );
  const room = Math.max(maxLength - head.length - tail.length, 0);

  return (text, options, { addsEos, stripsBos } = {}) => {
    const body = textPiece(tokenizer, text, options);
    if (!text) return { piece: body, kept: [] };
    const pieces = [...head, body, ...tail];
    const bodyEnd = head.length + body.ids.length;
    const numCut = Math.max(body.ids.length - room, 0);
    const gap = truncationSide === "left" ? head.length : bodyEnd - numCut;
    let length = bodyEnd + tail.length;
    let keptEnd = length;
    if (addsEos && pieces[pieces.length - 1].ids.at(-1) !== eos) {
      pieces.push(tokenPiece(tokenizer, eos ?? crash("The tokenizer has no eos token.", "Set one in special_tokens.")));
      if (length++ < maxLength) keptEnd = length;
    }
    const shift = stripsBos && pieces[0].ids[0] === bos ? 1 : 0;
    if (shift) pieces.splice(0, 1, ...(head.length > 0 ? [] : [slicePiece(tokenizer, body, 1)]));
    const bounds =
      numCut > 0
        ? [
            [shift, gap],
            [gap + numCut, keptEnd],
          ]
        : [[shift, keptEnd]];
    const kept = bounds.flatMap(([start, end]) => (end > start ? [{ start: start - shift, end: end - shift }] : []));
    return { piece: joinPieces(pieces), kept };
  };
}

/** The prompt and the answer are tokenized apart, and each is cut at the sequence's length before they are joined. */
export function promptEncoder(settings: Settings, prompt: Prompt, shape: Shape, tokenizer: Tokenizer): RowEncoder {
  const cut = cutter(tokenizer, settings.sequenceLength);
  const { columns, optional, outputPrefix } = prompt;
  const partOf = (row: JsonObject, part: Prompt["optional"][number]): Json | undefined => {
    const column = columns[part];
    if (column === undefined) return undefined;
    return optional.includes(part) ? cell(row, column, shape) : requiredCell(row, column, shape);
  };
  return ({ value, record }, options) => {
    const instruction = requiredCell(value, columns.instruction, shape);
    const [input = "", output, ownSystem] = [partOf(value, "input"), partOf(value, "output"), partOf(value, "system")];
    const hasInput = isTrue(input);
    const system = ownSystem !== undefined ? ownSystem : hasInput ? prompt.system : prompt.noInputSystem;
    const promptText =
      (isTrue(system) ? formatted(prompt.systemFormat, { system }) : "") +
      (hasInput ? formatted(prompt.format, { instruction, input }) : formatted(prompt.noInputFormat, { instruction }));
    if (!promptText && settings.trainOnInputs) crash("Its prompt is empty.", "Fill it in, or drop the row.");
    const completion = isTrue(output) || outputPrefix ? outputPrefix + textIn(output, columns.output) : "";

    const first = cut(promptText, options);
    const second = cut(completion, options, { addsEos: true, stripsBos: true });
    const piece = joinPieces([first.piece, second.piece]);
    const offset = first.piece.ids.length;
    const kept = first.kept;
    for (const { start, end } of second.kept) {
      const last = kept.at(-1);
      if (last?.end === start + offset) last.end = end + offset;
      else kept.push({ start: start + offset, end: end + offset });
    }
    const trained = [{ start: settings.trainOnInputs ? 0 : offset, end: piece.ids.length }];
    const reading = record ? undefined : ({ kind: "completion", prompt: promptText, completion } as const);
    const sequence = sequenceOf(piece, trained, kept);
    sequence.lost = record?.kind === "conversation" ? turnsLeftOut(record, promptText) : [];
    return fitted(sequence, settings, reading);
  };
}

/** A prompt holds one exchange, so a row's history is lost, and for most types its system prompt. */
function turnsLeftOut({ messages }: Conversation, promptText: string): Loss[] {
  return messages.slice(0, -2).flatMap(({ content: text }, turn): Loss[] => {
    if (typeof text !== "string" || promptText.includes(text)) return [];
    return [{ kind: "text", path: `messages[${turn}].content`, place: { turn, key: "content" }, text, isWhole: true }];
  });
}

/** A long text becomes several sequences. */
export function completionEncoder(settings: Settings, column: string, shape: Shape, tokenizer: Tokenizer): RowEncoder {
  const { sequenceLength, minLength } = settings;
  const cut = cutter(tokenizer, sequenceLength * MAX_SEQUENCES_OF_TEXT);
  return ({ value }, options) => {
    const given = requiredCell(value, column, shape, "field");
    const { piece, kept } = cut(isTrue(given) ? textIn(given, column) : "", options, { addsEos: true });
    const chunks: TokenRange[] = [];
    for (const { start, end } of kept)
      for (let at = start; at < end; at += sequenceLength)
        chunks.push({ start: at, end: Math.min(at + sequenceLength, end) });
    const long = chunks.filter((chunk) => lengthOf([chunk]) >= minLength);
    const sequence = { ...sequenceOf(piece, keepFirst(piece.ids.length), long), isSplit: long.length > 1 };
    return { sides: [sequence], dropped: long.length === 0 ? tooShort(settings) : undefined };
  };
}

export function segmentsEncoder(settings: Settings, shape: Shape, tokenizer: Tokenizer): RowEncoder {
  return ({ value }, options) => {
    const segments = requiredCell(value, "segments", shape);
    if (!Array.isArray(segments) || !segments.every(isObject))
      crash("segments is not a list of objects.", "Give each segment a text and a label.", "segments");
    const pieces = segments.map(({ text }, index) =>
      textPiece(tokenizer, textIn(text, `segments[${index}].text`), options),
    );
    let end = 0;
    const trained = pieces.flatMap(({ ids }, index) => {
      end += ids.length;
      return settings.trainOnInputs || isTrue(segments[index].label) ? [{ start: end - ids.length, end }] : [];
    });
    const piece = joinPieces(pieces);
    return fitted(sequenceOf(piece, trained, keepFirst(end)), settings, { kind: "text", text: piece.text });
  };
}

/** axolotl takes such a row as it is, whatever the dataset's type. */
export const isTokenized = (row: JsonObject): boolean =>
  field(row, "input_ids") !== undefined &&
  field(row, "attention_mask") !== undefined &&
  field(row, "labels") !== undefined;

export function tokenizedEncoder(settings: Settings, { plain }: StartContext): RowEncoder {
  const numbersIn = (row: JsonObject, column: string): number[] => {
    const list = row[column];
    if (Array.isArray(list) && list.every(Number.isInteger)) return list as number[];
    return crash(`${column} is not a list of whole numbers.`, "Tokenize the row again.", column);
  };
  return ({ value }, options) => {
    const [inputIds, labels] = [numbersIn(value, "input_ids"), numbersIn(value, "labels")];
    if (labels.length !== inputIds.length)
      crash("It has not one label for each id.", "Tokenize the row again.", "labels");
    const encoded = plain.encode({ kind: "tokenized", inputIds, labels }, options);
    return "problem" in encoded ? encoded : fitted({ ...encoded, kept: keepFirst(inputIds.length) }, settings);
  };
}
