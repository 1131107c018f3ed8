import type { FramePart } from "./tokenizer";

/** Puts the post-processor's fixed tokens around one sequence, or two. */
export function applyFrame(
  frame: readonly FramePart[],
  a: ArrayLike<number>,
  b: ArrayLike<number> = [],
): { ids: Uint32Array; typeIds: Uint8Array } {
  const parts = frame.map((part) => ("id" in part ? [part.id] : part.sequence === "A" ? a : b));
  const ids = new Uint32Array(parts.reduce((length, part) => length + part.length, 0));
  const typeIds = new Uint8Array(ids.length);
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
