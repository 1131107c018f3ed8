import { unsupported } from "./errors";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const SHORTHANDS: Record<string, string> = {
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  X: "%H:%M:%S",
  R: "%H:%M",
  D: "%m/%d/%y",
  x: "%m/%d/%y",
  c: "%a %b %e %H:%M:%S %Y",
};

/** Python's `strftime` of a local time with no zone, in the C locale. */
export function strftime(format: string, now: Date): string {
  const [year, month, day, hour] = [now.getFullYear(), now.getMonth(), now.getDate(), now.getHours()];
  const dayOfYear = (Date.UTC(year, month, day) - Date.UTC(year, 0, 0)) / 86_400_000;
  const numbers: Record<string, [value: number, width: number]> = {
    Y: [year, 4],
    y: [year % 100, 2],
    m: [month + 1, 2],
    d: [day, 2],
    e: [day, 2],
    j: [dayOfYear, 3],
    H: [hour, 2],
    I: [hour % 12 || 12, 2],
    M: [now.getMinutes(), 2],
    S: [now.getSeconds(), 2],
    f: [now.getMilliseconds() * 1000, 6],
    w: [now.getDay(), 1],
    u: [now.getDay() || 7, 1],
  };
  const words: Record<string, string> = {
    B: MONTHS[month],
    b: MONTHS[month].slice(0, 3),
    A: DAYS[now.getDay()],
    a: DAYS[now.getDay()].slice(0, 3),
    p: hour < 12 ? "AM" : "PM",
    z: "",
    Z: "",
    n: "\n",
    t: "\t",
    "%": "%",
  };
  return format.replace(/%(-?)(.)/gs, (directive, bare, letter) => {
    if (letter in SHORTHANDS) return strftime(SHORTHANDS[letter], now);
    if (letter in words) return words[letter];
    const [value, width] = numbers[letter] ?? unsupported(`${directive} in strftime_now()`);
    return String(value).padStart(bare ? 0 : width, letter === "e" ? " " : "0");
  });
}
