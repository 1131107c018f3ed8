// What a model's processor makes of an image.
import type { Size } from "./header";

/** A model's processor, as plain data that any thread can take. */
export interface ProcessorSpec {
  /** transformers' class. */
  name: string;
  /** The processor's own keys, such as `image_seq_len`. */
  own: Record<string, unknown>;
  /** Its image processor's keys. */
  image: Record<string, unknown>;
}

/** Text, or one added token many times. */
export type Piece = string | { token: string; count: number };

export interface Expansion {
  /** What takes the placeholder's place. */
  pieces: Piece[];
  scaled: Size;
}

/** Why the processor raises on an image. It goes on from "The processor refuses …". */
export interface Refusal {
  cause: string;
}

export interface Processor {
  /** What the template writes for an image. */
  placeholder: string;
  /** What the template itself writes around the placeholder. */
  markers?: [string, string];
  expand(size: Size): Expansion | Refusal;
  /** A setting that caps an image's tokens, some lower values of it, and an image's tokens under any value. */
  limit?: { key: string; value: number; others: number[]; count(size: Size, value: number): number };
}

export function textOf(pieces: Piece[]): string {
  let text = "";
  for (const piece of pieces) text += typeof piece === "string" ? piece : piece.token.repeat(piece.count);
  return text;
}

/** A setting that a count depends on is missing or wrong. */
export class SettingError extends Error {}

/** `fallback` is the class's default. */
export function countIn(settings: unknown, key: string, fallback?: number, least = 1): number {
  const value = (settings as Record<string, unknown> | undefined)?.[key] ?? fallback;
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value < 2 ** 31) return value;
  throw new SettingError(value === undefined ? `"${key}" is not set` : `"${key}" is no whole number from ${least} up`);
}

/** A side, or `height` and `width`. */
export function sizeIn(settings: Record<string, unknown>, key: string, fallback: number): Size {
  const given = settings[key];
  if (typeof given === "object" && given !== null)
    return { width: countIn(given, "width"), height: countIn(given, "height") };
  const side = countIn(settings, key, fallback);
  return { width: side, height: side };
}
