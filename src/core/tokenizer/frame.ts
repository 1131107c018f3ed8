import type { FramePart } from "./tokenizer";

export interface Framed {
  ids: Uint32Array;
  typeIds: Uint8Array;
}

const allocate = (length: number): Framed => ({ ids: new Uint32Array(length), typeIds: new Uint8Array(length) });

/** Puts the post-processor's fixed tokens around one sequence, or two, in the arrays that `roomFor` gives. */
export function applyFrame(
  frame: readonly FramePart[],
  a: ArrayLike<number>,
  b: ArrayLike<number> = [],
  roomFor = allocate,
): Framed {
  const parts = frame.map((part) => ("id" in part ? [part.id] : part.sequence === "A" ? a : b));
  const { ids, typeIds } = roomFor(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  parts.forEach((part, index) => {
    ids.set(part, offset);
    typeIds.fill(frame[index].typeId, offset, offset + part.length);
    offset += part.length;
  });
  return { ids, typeIds };
}

/** How many tokens a frame adds. */
export function frameLength(frame: readonly FramePart[]): number {
  return frame.filter((part) => "id" in part).length;
}
