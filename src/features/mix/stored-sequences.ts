// A row's sequences as bytes. Each is its length, its source, whether it has labels, and then its ids, labels and mask.
import type { Encoded } from "../../core/encode/encoder";
import type { SequenceList } from "../../core/sequences/sequences";
import { bytesOf } from "../../io/bytes";

export function storeSequences(sequences: Encoded[], source: number): Buffer {
  return Buffer.concat(
    sequences.flatMap(({ ids, labels, mask }) =>
      [Uint32Array.of(ids.length, source, labels ? 1 : 0), ids, labels, mask].flatMap((part) =>
        part ? bytesOf(part) : [],
      ),
    ),
  );
}

export function loadSequences(bytes: Uint8Array, into: SequenceList): void {
  let at = 0;
  // A copy starts at a multiple of four.
  const take = (size: number): ArrayBuffer => {
    at += size;
    return new Uint8Array(bytes.subarray(at - size, at)).buffer;
  };
  while (at < bytes.length) {
    const [length, source, hasLabels] = new Uint32Array(take(12));
    const ids = new Uint32Array(take(4 * length));
    const labels = hasLabels ? new Int32Array(take(4 * length)) : undefined;
    into.add(ids, new Uint8Array(take(length)), 0, length, labels, source);
  }
}
