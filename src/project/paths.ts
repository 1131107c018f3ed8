// A project file holds paths from its own folder, with forward slashes, so that it works in every checkout.

import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { isRemote } from "../contracts/address";

export const PROJECT_FILE = "tokenloom.json";

/** Shortens an absolute path inside the folder. Anything else stays as it is. */
export function toStored(value: string, folder: string): string {
  if (!isAbsolute(value)) return value;
  const inner = relative(folder, value);
  if (inner === ".." || inner.startsWith(`..${sep}`) || isAbsolute(inner)) return value;
  // The dot tells the folder `./qwen/base` from the Hub id `qwen/base`.
  return `./${inner.split(sep).join("/")}`;
}

/** The same options with every path inside the folder shortened. */
export function withStoredPaths<Options extends object>(options: Options, folder: string): Options {
  // An object in a list is a source of a mix.
  const shortenItem = (item: unknown): unknown =>
    typeof item === "object" && item !== null ? withStoredPaths(item, folder) : shorten(item);
  const shorten = (value: unknown): unknown =>
    typeof value === "string" ? toStored(value, folder) : Array.isArray(value) ? value.map(shortenItem) : value;
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, shorten(value)])) as Options;
}

export function resolveSource(source: string, folder: string): string {
  return isRemote(source) ? source : resolve(folder, source);
}

/** As on the command line, what is not a path is a Hub id. */
export function resolveTokenizer(source: string, folder: string): string {
  const path = resolve(folder, source);
  return source.startsWith(".") || existsSync(path) ? path : source;
}
