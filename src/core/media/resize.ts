// The sizes to which transformers' image processors scale an image. The order of the operations is Python's, since
// a last bit can decide a rounding.

import { roundHalfEven } from "../../contracts/rounding";
import type { Size } from "./header";

const both = ({ width, height }: Size, change: (side: number) => number): Size => ({
  width: change(width),
  height: change(height),
});

export const areaOf = ({ width, height }: Size): number => width * height;

/** Qwen: whole cells, with an area between two bounds. */
export function withinArea(size: Size, cell: number, minPixels: number, maxPixels: number): Size {
  const rounded = both(size, (side) => roundHalfEven(side / cell) * cell);
  if (areaOf(rounded) > maxPixels) {
    const shrink = Math.sqrt(areaOf(size) / maxPixels);
    return both(size, (side) => Math.max(cell, Math.floor(side / shrink / cell) * cell));
  }
  if (areaOf(rounded) >= minPixels) return rounded;
  const growth = Math.sqrt(minPixels / areaOf(size));
  return both(size, (side) => Math.ceil((side * growth) / cell) * cell);
}

/** Gemma 4: as many whole cells as fit in `maxCells`, up or down. */
export function toCells(size: Size, cell: number, maxCells: number): Size {
  const factor = Math.sqrt((maxCells * cell * cell) / areaOf(size));
  const scaled = both(size, (side) => Math.floor((factor * side) / cell) * cell);
  const along = (long: number, short: number): number => Math.min(Math.floor(long / short), maxCells) * cell;
  if (scaled.height === 0) return { width: along(size.width, size.height), height: cell };
  return scaled.width === 0 ? { width: cell, height: along(size.height, size.width) } : scaled;
}

/** Pixtral: no larger than `most`, then up to whole cells. */
export function withinSides(size: Size, cell: number, most: Size): Size {
  const ratio = Math.max(size.height / most.height, size.width / most.width, 1);
  return both(size, (side) => Math.ceil(Math.floor(side / ratio) / cell) * cell);
}

function withLongSide({ width, height }: Size, long: number, adjust: (short: number) => number): Size {
  const aspect = width / height;
  return width >= height
    ? { width: long, height: adjust(Math.trunc(long / aspect)) }
    : { width: adjust(Math.trunc(long * aspect)), height: long };
}

const IDEFICS_LONGEST_SIDE = 4096;

/** Idefics3 and SmolVLM: the long side to `longest`, and the other even. */
export function toLongestSide(size: Size, longest: number): Size {
  const scaled = withLongSide(size, longest, (side) => Math.max(side + (side % 2), 1));
  return longest > IDEFICS_LONGEST_SIDE
    ? withLongSide(scaled, IDEFICS_LONGEST_SIDE, (side) => Math.max(side, 1))
    : scaled;
}

export function toWholeTiles(size: Size, tile: number): Size {
  const up = (side: number): number => Math.ceil(side / tile) * tile;
  return withLongSide(size, up(Math.max(size.width, size.height)), up);
}

/** LLaVA-NeXT: the canvas that keeps most pixels, and then wastes least. */
export function bestCanvas(size: Size, canvases: Size[]): Size {
  const kept = (canvas: Size): number => {
    const scale = Math.min(canvas.width / size.width, canvas.height / size.height);
    return Math.min(areaOf(both(size, (side) => Math.trunc(side * scale))), areaOf(size));
  };
  return canvases.reduce((best, next) => ((kept(next) - kept(best) || areaOf(best) - areaOf(next)) > 0 ? next : best));
}

/** LLaVA-NeXT: a grid of patches without those that are only padding. */
export function withoutPadding(size: Size, grid: Size): Size {
  const trimmed = (whole: number, filled: number): number =>
    whole - 2 * Math.floor((whole - Math.trunc(Number(filled.toFixed(7)))) / 2);
  return size.width / size.height > grid.width / grid.height
    ? { width: grid.width, height: trimmed(grid.height, size.height * (grid.width / size.width)) }
    : { width: trimmed(grid.width, size.width * (grid.height / size.height)), height: grid.height };
}

/** Every grid of that many tiles, the smallest first, and of equals the narrowest. */
export function gridsOf(least: number, most: number): Size[] {
  const grids: Size[] = [];
  for (let count = least; count <= most; count++)
    for (let width = 1; width <= count; width++) if (count % width === 0) grids.push({ width, height: count / width });
  return grids;
}

/** InternVL: the grid nearest in aspect. Of equals, a larger one if the image fills more than half of it. */
export function nearestGrid(size: Size, grids: Size[], tile: Size): Size {
  const distance = (grid: Size): number => Math.abs(size.width / size.height - grid.width / grid.height);
  return grids.reduce((best, next) => {
    const fills = areaOf(size) > 0.5 * areaOf(tile) * areaOf(next);
    return distance(next) < distance(best) || (distance(next) === distance(best) && fills) ? next : best;
  });
}

/** Llama 4: the smallest of the grids that enlarge least, or else shrink least. torch divides in single precision. */
export function leastScalingGrid(size: Size, grids: Size[], tile: number, enlargesMost: boolean): Size {
  const scales = grids.map((grid) =>
    Math.fround(Math.min((grid.width * tile) / size.width, (grid.height * tile) / size.height)),
  );
  const enlarging = scales.filter((scale) => scale >= 1);
  return grids[scales.indexOf(enlarging.length > 0 && !enlargesMost ? Math.min(...enlarging) : Math.max(...scales))];
}
