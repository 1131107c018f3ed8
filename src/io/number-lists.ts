// Writes ids as JSON from a table of spellings: `JSON.stringify` and `join` would take longer than the tokenizer.
import { ByteBuilder } from "./byte-builder";

const MOST_BYTES_PER_NUMBER = 11;
/** Below this, a number and its comma take at most seven bytes. */
const NUM_SPELLINGS = 1e6;

/** Eight bytes for each number met so far: its digits, a comma, and in the last byte their count. */
const spellings = new Int32Array(NUM_SPELLINGS * 2);

function learn(value: number): void {
  const bytes = Buffer.from(spellings.buffer, value * 8, 8);
  bytes[7] = bytes.write(`${value},`, "latin1");
}

/** Each number is followed by a comma. */
export function writeNumbers(out: ByteBuilder, values: Uint32Array | Uint8Array): void {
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

const list = new ByteBuilder();

export function jsonList(values: Uint32Array | Uint8Array): string {
  list.size = 0;
  writeNumbers(list, values);
  return `[${list.bytes.toString("latin1", 0, Math.max(0, list.size - 1))}]`;
}
