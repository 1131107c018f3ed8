// One thread renders one template at a time, so the budget is module state: every operator can reach it for free.
import { getHeapStatistics } from "node:v8";
import { RUNAWAY, raise } from "./errors";

export const TIME_LIMIT_IN_MS = 4000;
const MAX_TEXT_LENGTH = 2 ** 26;
const LONG_TEXT_LENGTH = 2 ** 16;
const MAX_LIST_LENGTH = 2 ** 22;
const MAX_HEAP_GROWTH_IN_BYTES = 256 * 2 ** 20;
/** A step is one turn of a loop, one call, or 64 items or characters handled. */
const STEPS_PER_CHECK = 8192;

let steps = 0;
let timeLimitInMs = TIME_LIMIT_IN_MS;
/** Taken at the first check, which an ordinary row never reaches. */
let baseline: { time: number; heap: number } | undefined;

export function startBudget(limitInMs: number): void {
  steps = 0;
  timeLimitInMs = limitInMs;
  baseline = undefined;
}

export function spend(count: number): void {
  steps += count;
  if (steps >= STEPS_PER_CHECK) check();
}

/** Pays for one pass over a value. */
export function spendOn(value: unknown): void {
  spend(typeof value === "string" || Array.isArray(value) ? 1 + (value.length >> 6) : 1);
}

function check(): void {
  steps = 0;
  const now = { time: performance.now(), heap: getHeapStatistics().used_heap_size };
  baseline ??= now;
  if (now.time - baseline.time > timeLimitInMs) raise(RUNAWAY, `it ran for more than ${timeLimitInMs / 1000} s`);
  if (now.heap - baseline.heap > MAX_HEAP_GROWTH_IN_BYTES)
    raise(RUNAWAY, `it took more than ${MAX_HEAP_GROWTH_IN_BYTES / 2 ** 20} MB of memory`);
}

/** To join texts is free, but the first use of the result copies it, so a long one is paid for here. */
export function allowText(length: number): void {
  if (length < LONG_TEXT_LENGTH) return;
  spend(length >> 10);
  if (length > MAX_TEXT_LENGTH)
    raise(RUNAWAY, `it made a text of more than ${MAX_TEXT_LENGTH.toLocaleString("en")} characters`);
}

export function allowList(length: number): void {
  if (length > MAX_LIST_LENGTH)
    raise(RUNAWAY, `it made a list of more than ${MAX_LIST_LENGTH.toLocaleString("en")} items`);
  spend(length >> 6);
}

export function bounded(text: string): string {
  allowText(text.length);
  return text;
}
