import type { LengthOptions } from "../../contracts/options";
import type { Position } from "../../contracts/problem";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { cutIntoSequences } from "../../core/encode/cut";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass } from "../../pass/pass";
import { type SavedForm, savedSides } from "./saved-rows";
import { digestOf, type Sides, sequenceOf } from "./sequences";

export interface PlacedSides {
  at: Position;
  sides: Sides;
}

export function savedIn(rows: ChunkRows<SavedForm>): PlacedSides[] {
  return rows.indexes().flatMap((index) => {
    const { at, value, problem } = rows.block.row(index);
    const all = problem ? undefined : savedSides(value, rows.reading);
    const message = "The saved row has no ids, or not one label for each.";
    if (!all)
      rows.skip(problem ?? { code: "invalid-row", severity: "error", message, fix: "Save the rows again.", at });
    return (all ?? []).map((sides) => ({ at, sides }));
  });
}

export const savedPass = definePass({
  job: "verify",
  phase: "Reading the saved rows",
  start: async (_: null) => ({
    chunk: (rows: ChunkRows<SavedForm>) => savedIn(rows).map(({ sides }) => digestOf(sides)),
  }),
});

export const predictPass = definePass({
  job: "verify",
  phase: "Comparing",
  async start({ model, form, lengths }: { model: EncoderSpec; form: SavedForm; lengths: LengthOptions }) {
    const encoder = await createEncoder(model);
    const chunk = (rows: ChunkRows): (PlacedSides & { digest: string })[] =>
      [...rows.encoded(encoder)].flatMap(({ at, sides }) => {
        const kept = sides.map((side) => (form.kind === "parts" ? [side] : cutIntoSequences(side, lengths)));
        if (kept.some(({ length }) => length === 0)) return rows.drop() ?? [];
        const sequences = kept.flat().map((encoded) => sequenceOf(encoded, form.hasLabels));
        const all = sides.length > 1 ? [sequences] : sequences.map((sequence) => [sequence]);
        return all.map((each) => ({ at, sides: each, digest: digestOf(each) }));
      });
    return { chunk };
  },
});
