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
    const tensor = (name: string, pad: number, valueAt: (sequence: Sequence, place: number) => number): void => {
      // No id needs the high half of its 64 bits.
      const halves = new Uint32Array(sequences.length * width * 2);
      sequences.forEach((sequence, row) => {
        for (let column = 0; column < width; column++) {
          const place = column - padding[row].before;
          halves[(row * width + column) * 2] =
            place >= 0 && place < sequence.ids.length ? valueAt(sequence, place) : pad;
        }
      });
      out.append(new Uint8Array(halves.buffer));
      const info = {
        dtype: "I64",
        shape: [sequences.length, width],
        data_offsets: [this.size, this.size + halves.byteLength],
      };
      this.members += `,"${this.numBatches}.${name}":${JSON.stringify(info)}`;
      this.size += halves.byteLength;
    };
    tensor("input_ids", plan.padId, ({ ids }, place) => ids[place]);
    tensor("attention_mask", 0, () => 1);
    if (plan.hasTypeIds) tensor("token_type_ids", 0, ({ typeIds }, place) => typeIds[place]);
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
