// Numbers as people read them, alike in the terminal and the editor. No Intl: loading it costs 15 ms of start-up.
import type { Progress } from "./job";

/** `12,345`, or `12,345.7` with one decimal. */
export function formatNumber(value: number, decimals = 0): string {
  const [whole, fraction] = value.toFixed(decimals).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

/** `1 row`, `1,204 rows`. */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** `a, b and 3 more`. */
export function formatList(names: readonly string[], most = 10): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${formatNumber(rest)} more` : "");
}

/** `3.1%` for 0.031. It never rounds to none or to all. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  return `${Number((share * 100).toFixed(1))}%`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${formatNumber(bytes / 1000 ** power, power === 0 ? 0 : 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** `40.0 MB of 125.6 MB, 80.0 MB/s, 2 s left`, from the time that the phase has taken so far. */
export function describeProgress({ done, total, unit }: Progress, elapsedInSeconds: number): string {
  const amount = unit === "bytes" ? formatBytes : formatNumber;
  const noun = unit === "rows" ? " rows" : "";
  const parts = [`${amount(done)}${total ? ` of ${amount(total)}` : ""}${noun}`];
  if (done > 0 && elapsedInSeconds > 0) {
    const rate = done / elapsedInSeconds;
    if (unit !== "steps") parts.push(`${amount(rate)}${noun}/s`);
    if (total) parts.push(`${formatDuration(Math.max(0, total - done) / rate)} left`);
  }
  return parts.join(", ");
}
