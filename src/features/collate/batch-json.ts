// Writes a batch as JSON from a table of spellings: `JSON.stringify` on lists of numbers would take longer than the tokenizer.
// Its obvious twin is `createPairCollator`, which the tests compare it with.
import type { ByteBuilder } from "../../io/byte-builder";
import { type CollationPlan, paddingOf, type Sequence } from "./collator";

const COMMA = 0x2c;
const MOST_BYTES_PER_NUMBER = 11;
/** Below this, a number and its comma take at most seven bytes. */
const NUM_SPELLINGS = 1e6;

/** Eight bytes for each number met so far: its digits, a comma, and in the last byte their count. */
const spellings = new Int32Array(NUM_SPELLINGS * 2);

function learn(value: number): void {
  const bytes = Buffer.from(spellings.buffer, value * 8, 8);
  bytes[7] = bytes.write(`${value},`, "latin1");
}

function numbers(out: ByteBuilder, values: Uint32Array | Uint8Array): void {
  out.reserve(values.length * MOST_BYTES_PER_NUMBER);
  const { bytes, view } = out;
  let end = out.size;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (value >= NUM_SPELLINGS) {
      end += bytes.write(`${value},`, end, "latin1");
      continue;
    }
    if (spellings[value * 2] === 0) learn(value);
    const high = spellings[value * 2 + 1];
    view.setInt32(end, spellings[value * 2], true);
    view.setInt32(end + 4, high, true);
    end += high >>> 24;
  }
  out.size = end;
}

function repeat(out: ByteBuilder, item: Uint8Array, count: number): void {
  if (count === 0) return;
  out.reserve(item.length * count);
  out.bytes.fill(item, out.size, out.size + item.length * count);
  out.size += item.length * count;
}

const [ZERO, ONE, OPEN, CLOSE] = ["0,", "1,", "[", "],"].map((text) => Buffer.from(text));

/** Every item ends in a comma, so the list's last is taken back. */
function closeList(out: ByteBuilder): void {
  if (out.bytes[out.size - 1] === COMMA) out.size--;
  out.append(CLOSE);
}

export function writeBatchJson(out: ByteBuilder, plan: CollationPlan, sequences: Sequence[]): void {
  const padding = paddingOf(plan, sequences);
  const column = (name: string, pad: Uint8Array, write: (sequence: Sequence) => void): void => {
    out.text(`"${name}":[`);
    sequences.forEach((sequence, row) => {
      out.append(OPEN);
      repeat(out, pad, padding[row].before);
      write(sequence);
      repeat(out, pad, padding[row].after);
      closeList(out);
    });
    closeList(out);
  };
  out.text("{");
  column("input_ids", Buffer.from(`${plan.padId},`), ({ ids }) => numbers(out, ids));
  column("attention_mask", ZERO, ({ ids }) => repeat(out, ONE, ids.length));
  if (plan.hasTypeIds) column("token_type_ids", ZERO, ({ typeIds }) => numbers(out, typeIds));
  out.size--;
  out.text("}\n");
}
