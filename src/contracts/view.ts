// What every webview shares with the extension. Views load this file, so it must not import zod.

/** A view's uncaught error, sent for the log. */
export interface ViewFault {
  type: "view-fault";
  message: string;
}

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const formatCount = (count: number): string => whole.format(count);

/** `1 row`, `2,048 rows`. */
export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A share from 0 to 1 as a percentage, which never rounds "some" to none or to all. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${Number((share * 100).toFixed(1))}%`;
}

export function formatBytes(sizeInBytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, sizeInBytes)) / 3));
  const size = sizeInBytes / 1000 ** power;
  return `${size.toFixed(power > 0 && size < 10 ? 1 : 0)} ${units[power]}`;
}
