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
let timeLimitInMs: number | undefined;
/** Taken at the first check, which an ordinary row never reaches. */
let usage: { time: number; cpuTime: number; spentInMs: number; firstHeap: number } | undefined;

export function startBudget(limitInMs: number): void {
  steps = 0;
  timeLimitInMs = limitInMs;
  usage = undefined;
}

/** Outside a rendering, as where a trainer's profile prints a row's values, only the limits on size hold. */
export function endBudget(): void {
  timeLimitInMs = undefined;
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
  if (timeLimitInMs === undefined) return;
  const { user, system } = process.cpuUsage();
  const [time, cpuTime, heap] = [performance.now(), (user + system) / 1000, getHeapStatistics().used_heap_size];
  usage ??= { time, cpuTime, spentInMs: 0, firstHeap: heap };
  // The clock runs on while a laptop sleeps, and the CPU time is that of all threads, so the lesser of the two counts.
  const spentInMs = usage.spentInMs + Math.min(time - usage.time, cpuTime - usage.cpuTime);
  usage = { ...usage, time, cpuTime, spentInMs };
  if (spentInMs > timeLimitInMs) raise(RUNAWAY, `it ran for more than ${timeLimitInMs / 1000} s`);
  if (heap - usage.firstHeap > MAX_HEAP_GROWTH_IN_BYTES)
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
