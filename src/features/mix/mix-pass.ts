// Filters, repairs, checks and counts the rows of one chunk.
import type { Finding } from "../../contracts/check";
import type { CheckCode } from "../../contracts/check-codes";
import type { Problem } from "../../contracts/problem";
import { Fingerprinter, type Fingerprints, type RepeatSettings } from "../../core/checks/repeats/fingerprints";
import { type CheckSettings, RowChecker } from "../../core/checks/row-checker";
import { hidePieces, secretsIn } from "../../core/checks/secrets";
import type { Row } from "../../core/datasets/dataset";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { countTrained } from "../../core/encode/cut";
import type { RowFigure } from "../../core/records/filter";
import { ByteBuilder } from "../../io/byte-builder";
import { stringifyJson } from "../../json/stringify";
import { field, isObject, type JsonObject } from "../../json/value";
import { traitsOf } from "../../model/traits";
import type { ChunkRows } from "../../pass/chunk-rows";
import { type Cause, reasonOf, redacted } from "../../pass/dropped-rows";
import { figureOf, isTaken, loadFilter } from "../../pass/filter";
import { definePass } from "../../pass/pass";
import { createRepairer } from "../../pass/repair";
import { readRow, type UnusableRow, warningsOf } from "../../pass/row";
import type { SourceFilter } from "../../pass/source";
import { Fate, type MixRows, type Notes } from "./held-rows";
import { BYTES_MARK, kindInMix, storedText } from "./output-row";
import { OutputEncoder, type OutputRow, type RowSetup } from "./row-encoder";
import { setSidesByContent } from "./split";
import { storeSequences } from "./stored-sequences";

export interface MixSetup extends RowSetup {
  model: EncoderSpec;
  /** The pass filters for itself, so that a row is tokenized once. */
  sources: { name: string; filter?: SourceFilter }[];
  kind: string;
  checks: CheckSettings;
  fix: CheckCode[];
  repeats?: RepeatSettings;
  assetsFolder: string;
  keptColumns: string[];
  sourceColumn: string;
  validation: number;
  seed: number;
}

/** It is stored in parts. */
export interface MixChunk {
  held: MixRows;
  fates: Uint8Array;
  lines: Uint32Array;
  fingerprints?: Fingerprints;
  /** Faults of the tokenizer and template. Each thread gives its first of each code. */
  once: Finding[];
  lacksMask: boolean;
  holdsBytes: boolean;
}

type Held = [fate: number, content: string | Uint8Array];

export const mixPass = definePass({
  job: "mix",
  phase: "Reading the sources",
  async start(setup: MixSetup) {
    const encoder = await createEncoder(setup.model);
    const output = new OutputEncoder(encoder, setup);
    const checker = new RowChecker(setup.checks, encoder, () => traitsOf(encoder), await encoder.trainer?.served());
    const isChecked = setup.checks.codes.length > 0 || setup.repeats !== undefined;
    const fingerprinter = setup.repeats && new Fingerprinter(setup.repeats, setup.assetsFolder);
    const repair = setup.fix.length > 0 ? createRepairer(setup.fix, setup.checks, encoder) : undefined;
    const filters = await Promise.all(setup.sources.map(({ filter }) => filter && loadFilter(filter.where)));
    const redacts = [...setup.fix, ...setup.checks.codes].includes("secret");
    const contents = new ByteBuilder();

    function chunk(rows: ChunkRows, source: number): MixChunk {
      const { block, reading: shape } = rows;
      const { name, filter: given } = setup.sources[source];
      const [lines, sizes, tokens, trained] = [0, 1, 2, 3].map(() => new Uint32Array(block.numRows));
      const fates = new Uint8Array(block.numRows);
      const notes: Record<number, Notes> = {};
      let lacksMask = false;
      const faulty = (index: number, { bytes, value }: Row, causes: Cause[]): Held => {
        const text = bytes ? Buffer.from(bytes).toString() : value === undefined ? "" : stringifyJson(value);
        notes[index] = { reasons: causes.map((cause) => ({ ...reasonOf(cause), isRaw: value === undefined })) };
        return [Fate.faulty, redacts ? redacted(text) : text];
      };
      const unusable = (index: number, row: Row, problem: Problem): Held => {
        const shown = { ...problem, message: withoutSecretsOf(row, problem.message) };
        rows[problem.severity === "error" ? "skip" : "drop"](shown);
        return faulty(index, row, [shown]);
      };

      function take(index: number, row: Row): Held {
        const read = readRow(row, shape);
        let encoded: OutputRow | UnusableRow | undefined;
        const figure = (wanted: RowFigure): number | undefined => {
          if (read.problem) return undefined;
          if (wanted === "turns") return figureOf(wanted, read.record);
          const done = encoded ?? output.encode(read, shape);
          encoded = done;
          return done.problem ? undefined : figureOf(wanted, done.record, done.sides);
        };
        const filter = filters[source];
        if (filter && given && !isTaken(filter, given, row, rows, figure)) {
          rows.drop();
          return [Fate.filtered, ""];
        }
        if (read.problem) return unusable(index, row, read.problem);
        if (setup.kind && kindInMix(read.record) !== setup.kind) {
          const message = `The mix holds ${setup.kind}, and this row is of ${kindInMix(read.record)}.`;
          return unusable(index, row, { code: "wrong-shape", severity: "error", message, at: row.at });
        }
        const { row: repaired = read, changes = [] } = repair?.(read, shape) ?? {};
        const done = (changes.length === 0 && encoded) || output.encode(repaired, shape);
        if (done.problem) return unusable(index, row, done.problem);

        const warnings = warningsOf(done);
        const checked = isChecked ? checker.check(Object.assign(done, { warnings }), done.shape) : undefined;
        if (checked?.findings.length) {
          rows.drop();
          // A finding's path is in the row as the mix would hold it.
          const isSameForm = shape.name === done.shape.name;
          return faulty(
            index,
            row,
            checked.findings.map((finding) => (isSameForm ? finding : { ...finding, at: row.at })),
          );
        }
        const sequences = output.sequencesOf(done);
        if (!Array.isArray(sequences)) return unusable(index, row, sequences);
        rows.note(...warnings);
        rows.addToFingerprint(done.sides[0].text);
        if (checked) fingerprinter?.add(index, done, checked.passages);
        if (changes.length > 0) notes[index] = { changes };
        for (const sequence of sequences) {
          tokens[index] += sequence.ids.length;
          trained[index] += countTrained(sequence) ?? 0;
          lacksMask ||= !sequence.mask;
        }
        if (setup.isTokenized) return [Fate.train, storeSequences(sequences, source)];
        const value: JsonObject = Object.assign({}, done.value as JsonObject);
        if (isObject(repaired.value))
          for (const column of setup.keptColumns) value[column] ??= field(repaired.value, column);
        value[setup.sourceColumn] = name;
        return [Fate.train, `${storedText(value, block.storedColumns !== undefined)}\n`];
      }

      fingerprinter?.start(block.numRows);
      for (const index of rows.indexes()) {
        const row = block.row(index);
        const [fate, content] = take(index, row);
        const start = contents.size;
        if (typeof content === "string") contents.text(content);
        else contents.append(content);
        [fates[index], sizes[index], lines[index]] = [fate, contents.size - start, row.at.line ?? 0];
      }
      const fingerprints = fingerprinter?.finish();
      if (fingerprints && setup.validation > 0) setSidesByContent(fates, fingerprints, setup);
      const bytes = Buffer.from(contents.take().buffer);
      const holdsBytes = block.storedColumns !== undefined && !setup.isTokenized && bytes.includes(BYTES_MARK);
      const held = { sizes, tokens, trained, bytes, notes: JSON.stringify(notes) };
      return { held, fates, lines, fingerprints, once: checker.takeOnce(), lacksMask, holdsBytes };
    }
    return { chunk };
  },
});

/** A message may quote its row. */
function withoutSecretsOf({ value, bytes = new Uint8Array() }: Row, message: string): string {
  return hidePieces(message, secretsIn(value ?? Buffer.from(bytes).toString()));
}
