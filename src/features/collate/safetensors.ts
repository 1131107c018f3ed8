// The safetensors format: the header's size in 8 bytes, a JSON header, and the tensors' bytes, all little-endian.
import { InputError, setOption } from "../../contracts/errors";
import type { ByteBuilder } from "../../io/byte-builder";
import { type CollationPlan, paddingOf, type Sequence } from "./collator";

/** Readers refuse a larger header. */
const MAX_HEADER_SIZE = 100_000_000;

/** Batch `N` becomes the int64 tensors `N.input_ids`, `N.attention_mask` and, if there are any, `N.token_type_ids`. */
export class BatchTensors {
  private members = "";
  private numBatches = 0;
  private size = 0;

  write(out: ByteBuilder, plan: CollationPlan, sequences: Sequence[]): void {
    const padding = paddingOf(plan, sequences);
    const width = padding[0].before + sequences[0].ids.length + padding[0].after;
    const sizeInBytes = sequences.length * width * 8;
    const tensor = (name: string, pad: number, valuesOf: (sequence: Sequence) => ArrayLike<number>): void => {
      out.reserve(sizeInBytes);
      // No id needs the high half of its 64 bits.
      const halves = new Uint32Array(out.bytes.buffer, out.size, sizeInBytes / 4).fill(0);
      sequences.forEach((sequence, row) => {
        const start = row * width + padding[row].before;
        const values = valuesOf(sequence);
        if (pad !== 0) for (let at = row * width; at < (row + 1) * width; at++) halves[at * 2] = pad;
        for (let place = 0; place < sequence.ids.length; place++) halves[(start + place) * 2] = values[place];
      });
      out.size += sizeInBytes;
      const info = {
        dtype: "I64",
        shape: [sequences.length, width],
        data_offsets: [this.size, this.size + sizeInBytes],
      };
      this.members += `,"${this.numBatches}.${name}":${JSON.stringify(info)}`;
      this.size += sizeInBytes;
    };
    tensor("input_ids", plan.padId, ({ ids }) => ids);
    const ones = new Uint32Array(width).fill(1);
    tensor("attention_mask", 0, () => ones);
    if (plan.hasTypeIds) tensor("token_type_ids", 0, ({ typeIds }) => typeIds);
    this.numBatches++;
    if (this.members.length > MAX_HEADER_SIZE - 1000) {
      const message = `A safetensors file cannot hold more than ${this.numBatches} such batches.`;
      throw new InputError({
        code: "too-many-batches",
        message,
        fix: "Write .jsonl, or raise the batch size.",
        action: setOption("batchSize"),
      });
    }
  }

  /** What comes before the tensors' bytes. Spaces pad it, so that they start aligned. */
  header(): Uint8Array {
    const metadata = JSON.stringify({ format_version: "1", num_batches: String(this.numBatches) });
    const json = `{"__metadata__":${metadata}${this.members}}`;
    const bytes = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
    bytes.writeBigUInt64LE(BigInt(bytes.length - 8));
    bytes.write(json, 8);
    return bytes;
  }
}
