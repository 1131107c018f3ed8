// Measures rows straight from JSONL bytes, with no string and no parsed value in between. It takes only rows that
// the general path would read with no mend and no problem, so the two cannot disagree. assembly/rows.ts does the work.
import type { MapField } from "../../contracts/shapes";
import type { RowBlock } from "../../core/datasets/dataset";
import type { Encoder } from "../../core/encode/encoder";
import { spellingOf } from "../../core/records/column";
import { rowId } from "../../core/records/content";
import { mediaKindOfColumn } from "../../core/records/media";
import type { Shape } from "../../core/records/shape";
import { KNOWN_ROLES } from "../../core/records/turns";
import type { Instance } from "../../core/tokenizer/fast/wasm";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { parseJson } from "../../json/parse";
import type { Json } from "../../json/value";
import {
  completionLengths,
  conversationLengths,
  type RowLengths,
  roleMeasure,
  textLengths,
} from "../../pass/row-lengths";
import { OutlinePath, turnWord } from "./outline-path";

/** The lengths and id of a block's row, straight from its bytes; nothing where the general path must read it. */
export type FastRows = (index: number) => RowLengths | undefined;

// As in assembly/rows.ts.
const meaning = { unusual: 0, ignored: 1, id: 2, turns: 3, role: 4, text: 5, secondText: 6 };
const word = { fields: 0, text: 1, secondText: 2, idStart: 3, idEnd: 4, place: 5, name: 6, nameLength: 7, turns: 8 };
const resultWords = word.turns + turnWord.size * 4096;
const asks = -2;
/** A larger block has a huge row, and the general path says it well when that is too much. */
const maxBlockSizeInBytes = 32e6;

const roles = [...KNOWN_ROLES];
const roleMeasures = roles.map(roleMeasure);

type Meanings = Partial<Record<MapField, number>>;

const meaningsOfShape: Partial<Record<Shape["name"], Meanings>> = {
  messages: { messages: meaning.turns },
  prompt_completion: { prompt: meaning.text, completion: meaning.secondText },
  text: { text: meaning.text },
};

/** Few rows are among the longest, so an id is parsed only when it is asked for. */
class FastRow implements RowLengths {
  declare readonly lengths: RowLengths["lengths"];
  declare readonly turns: RowLengths["turns"];

  constructor(
    { lengths, turns }: RowLengths,
    private readonly bytes: Buffer,
    private readonly idStart: number,
    private readonly idEnd: number,
  ) {
    this.lengths = lengths;
    this.turns = turns;
  }

  get id(): Json | undefined {
    const { bytes, idStart, idEnd } = this;
    return idStart === idEnd ? undefined : rowId({ id: parseJson(bytes.toString("utf8", idStart, idEnd)) });
  }
}

const outlinePaths = new WeakMap<Encoder, Map<Shape | undefined, OutlinePath>>();

/** A trainer reads each dataset by settings of its own. */
function outlinePathOf(encoder: Encoder, shape: Shape, instance: Instance): OutlinePath {
  const paths = outlinePaths.get(encoder) ?? new Map();
  const key = encoder.trainer && shape;
  if (!paths.has(key)) outlinePaths.set(encoder, paths.set(key, new OutlinePath(encoder, shape, instance, roles)));
  return paths.get(key);
}

/** With no encoder, contents alone are counted. The function serves until the next call for the same tokenizer. */
export function fastRows(block: RowBlock, shape: Shape, tokenizer: Tokenizer, encoder?: Encoder): FastRows | undefined {
  if (encoder && shape.name !== "messages") return undefined;
  const meanings = meaningsOfShape[shape.name];
  const hasOwnTurnKeys = shape.turnKeys.role !== undefined || shape.turnKeys.content !== undefined;
  const hasNoKey = Object.values(shape.columns).some(({ steps }) => typeof steps[0] !== "string");
  if (!block.jsonl || !tokenizer.wasm || !meanings || hasOwnTurnKeys || hasNoKey) return undefined;
  if (block.jsonl.bytes.length > maxBlockSizeInBytes) return undefined;

  const { instance, hasNormalizer } = tokenizer.wasm;
  const { exports } = instance;
  const { starts, ends } = block.jsonl;
  const bytes = Buffer.from(block.jsonl.bytes.buffer, block.jsonl.bytes.byteOffset, block.jsonl.bytes.length);
  // A tag may stand for an image, however JSON spells it.
  if (encoder?.images.processor && ["<image>", "<img>", "\\u003"].some((tag) => bytes.includes(tag))) return undefined;
  const base = instance.writeLines(bytes);
  const resultAt = exports.startRows(hasNormalizer) >>> 0;
  const result = instance.words(resultAt, resultWords);
  const turnWords = result.subarray(word.turns);
  const outlines = encoder?.hasTemplate || encoder?.trainer ? outlinePathOf(encoder, shape, instance) : undefined;
  // A template may read any key of a turn.
  const ofOtherKeys = outlines ? meaning.unusual : meaning.ignored;
  const idBit = 1 << meaning.id;
  const required = Object.values(meanings).reduce((bits, field) => bits | (1 << field), idBit);
  const meaningIn = [
    (key: string): number => {
      const found = meaningInRow(key, shape, meanings);
      const mayBeRead = encoder?.trainer ? !encoder.trainer.ignoresColumn(key) : encoder && mediaKindOfColumn(key);
      return mayBeRead && found !== meaning.turns ? meaning.unusual : found;
    },
    (key: string): number => meaningInTurn(key) ?? ofOtherKeys,
    meaningOfRole,
  ];

  function lengthsOf(numTurns: number): RowLengths {
    if (shape.name === "text") return textLengths(result[word.text]);
    if (shape.name === "prompt_completion") return completionLengths(result[word.text], result[word.secondText]);
    const turns = [];
    for (let at = word.turns; turns.length < numTurns; at += turnWord.size) {
      turns.push({ role: roleMeasures[result[at] - 1], length: result[at + 1] });
    }
    return conversationLengths(turns);
  }

  return (index) => {
    let outcome = exports.measureRow(base + starts[index], base + ends[index]);
    while (outcome === asks) {
      const start = result[word.name] - base;
      exports.answer(meaningIn[result[word.place]](bytes.toString("utf8", start, start + result[word.nameLength])));
      outcome = exports.measureRow(base + starts[index], base + ends[index]);
    }
    if (outcome < 0 || (result[word.fields] | idBit) !== required) return undefined;
    const row =
      result[word.fields] & idBit
        ? new FastRow(lengthsOf(outcome), bytes, result[word.idStart] - base, result[word.idEnd] - base)
        : new FastRow(lengthsOf(outcome), bytes, 0, 0);
    return !outlines || outlines.measure(row, turnWords, resultAt + word.turns * 4, outcome) ? row : undefined;
  };
}

function meaningInRow(key: string, shape: Shape, meanings: Meanings): number {
  const readers = Object.entries(shape.columns).filter(
    ([, { path, steps }]) => key === path || spellingOf({ [key]: null }, String(steps[0])) !== undefined,
  );
  if (readers.length === 0) return key === "id" ? meaning.id : meaning.ignored;
  const [[field, { steps }]] = readers;
  const isPlain = readers.length === 1 && steps.length === 1 && steps[0] === key && key !== "id";
  return (isPlain && meanings[field as MapField]) || meaning.unusual;
}

function meaningInTurn(key: string): number | undefined {
  return key === "role" ? meaning.role : key === "content" ? meaning.text : undefined;
}

function meaningOfRole(role: string): number {
  return roles.indexOf(role) + 1;
}
