// Writes a batch as JSON. Its obvious twin is `createPairCollator`, which the tests compare it with.
import type { ByteBuilder } from "../../io/byte-builder";
import { writeNumbers } from "../../io/number-lists";
import { type CollationPlan, paddingOf, type Sequence } from "./collator";

const COMMA = 0x2c;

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
  column("input_ids", Buffer.from(`${plan.padId},`), ({ ids }) => writeNumbers(out, ids));
  column("attention_mask", ZERO, ({ ids }) => repeat(out, ONE, ids.length));
  if (plan.hasTypeIds) column("token_type_ids", ZERO, ({ typeIds }) => writeNumbers(out, typeIds));
  out.size--;
  out.text("}\n");
}
