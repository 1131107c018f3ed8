// One file has many spellings on Windows and macOS. VS Code uses one, and users, tokenloom.json and jobs use any.
import { win32 } from "node:path";

/** As VS Code spells a Windows path: with backslashes, and a drive letter in lower case. Anything else stays as it is. */
export function editorSpelling(source: string, platform = process.platform): string {
  if (platform !== "win32" || !/^[a-z]:[\\/]/i.test(source)) return source;
  return source[0].toLowerCase() + win32.normalize(source).slice(1);
}

/** Like VS Code, it ignores letter case everywhere but on Linux. */
export function isSamePath(a: string | undefined, b: string | undefined, platform = process.platform): boolean {
  if (a === undefined || b === undefined) return false;
  const [first, second] = [editorSpelling(a, platform), editorSpelling(b, platform)];
  return platform === "linux" ? first === second : first.toLowerCase() === second.toLowerCase();
}
