import { format, parse } from "node:path";
import { InputError } from "../../contracts/errors";
import type { Control } from "../../contracts/job";
import { writePieces } from "../../io/file-writer";
import type { Build } from "./build";
import { LineWriter, type PairFormat } from "./lines";

/** A piece is also a row group of Parquet, so its size decides the bytes of that format. */
const PIECE_SIZE_IN_BYTES = 4 << 20;

export interface Written {
  num_prompts: number;
  num_pairs: number;
}

export function formatOf(out: string): "jsonl" | "parquet" {
  if (/\.parquet$/i.test(out)) return "parquet";
  if (!/\.(csv|tsv|arrow|gz|zst|safetensors)$/i.test(out)) return "jsonl";
  const fix = "Name a .jsonl or .parquet file.";
  throw new InputError({
    code: "bad-output",
    message: "Pairs are written as JSONL or Parquet.",
    fix,
    at: { file: out },
  });
}

/** `pairs.jsonl` gives `pairs.validation.jsonl`, and `train.jsonl` gives `validation.jsonl`, as `datasets` would look for it. */
export function validationPathOf(out: string): string {
  const { dir, name, ext } = parse(out);
  const renamed = name.replace(/(^|[-._ ])train(?=$|[-._ ])/, "$1validation");
  return format({ dir, ext, name: renamed === name ? `${name}.validation` : renamed });
}

/** Writes the kept pairs of the groups that pass the test. */
export async function writePairs(
  { comparisons, table, groups }: Build,
  target: { path: string; pairFormat: PairFormat; hasGroup(group: number): boolean },
  control: Control,
): Promise<Written> {
  let written: Written = { num_prompts: 0, num_pairs: 0 };
  function* pieces(): Generator<Buffer> {
    const writer = new LineWriter(comparisons, target.pairFormat);
    const { out } = writer;
    const isKept = (entry: number): boolean => table.isKeptPair(entry);
    written = { num_prompts: 0, num_pairs: 0 };
    for (let group = 0; group < groups.size; group++) {
      const entries = target.hasGroup(group) ? groups.members(group, isKept) : [];
      if (entries.length === 0) continue;
      written.num_prompts++;
      written.num_pairs += entries.length;
      for (const line of target.pairFormat.format === "grouped" ? [entries] : entries) {
        writer.write(line);
        if (out.size < PIECE_SIZE_IN_BYTES) continue;
        yield out.bytes.subarray(0, out.size);
        out.size = 0;
        control.signal.throwIfAborted();
        control.progress({ phase: "Writing pairs", done: group, total: groups.size, unit: "steps" });
      }
    }
    yield out.bytes.subarray(0, out.size);
  }

  if (formatOf(target.path) === "parquet") await (await import("./parquet")).writeLinesAsParquet(target.path, pieces);
  else await writePieces(target.path, pieces());
  return written;
}
