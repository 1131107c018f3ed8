// Globs as `datasets` reads them through fsspec: `*`, `?`, `[a-z]`, `[!a-z]` and `**`. All else is literal.
import { readdir, realpath, stat } from "node:fs/promises";
import { join, parse, resolve, sep } from "node:path";

/** `datasets` leaves these out unless a pattern spells their name. */
const NOT_DATA = /^(README\.md|config\.json|dataset_(infos?|dict)\.json|dummy_data\.zip)$/;
const WILDCARD = /\*+|\?|\[(!?)(?!(?<=\[)!)(.[^\]]*)\]|./gsu;
const ANY_FOLDERS = "**";

export const hasWildcard = (pattern: string): boolean => /[*?[]/.test(pattern);

/** Braces, and groups such as `!(a|b)`. fsspec has neither, so they count only where its reading matches nothing. */
export const hasShellSyntax = (pattern: string): boolean => /\{.*(,|\.\.).*\}|[@+!?*]\(|\(.*\|.*\)/.test(pattern);

const literal = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

function characterClass(members: string, isNegated: boolean): string {
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)]
    .filter(([, first, last = first]) => (first.codePointAt(0) ?? 0) <= (last.codePointAt(0) ?? 0))
    .map(([, first, last = first]) => `${literal(first)}-${literal(last)}`);
  return `[${isNegated ? "^" : ""}${ranges.join("")}]`;
}

function expressionOf(step: string): RegExp {
  const source = step.replace(WILDCARD, (text, negation?: string, members?: string) => {
    if (members !== undefined) return characterClass(members, negation === "!");
    return text[0] === "*" ? ".*" : text === "?" ? "." : literal(text);
  });
  return new RegExp(`^${source}$`, "su");
}

/** Follows a path one name at a time. A place is the index of the step of the pattern that the next name must match. */
class Glob {
  private readonly steps: { text: string; expression: RegExp }[];

  constructor(steps: string[]) {
    const whole = steps.at(-1) === ANY_FOLDERS ? [...steps, "*"] : steps;
    this.steps = whole.map((text) => ({ text, expression: expressionOf(text) }));
  }

  get start(): number[] {
    return this.withSkips([0]);
  }

  /** The places inside a folder. With none, nothing below it matches. */
  enter(places: number[], name: string): number[] {
    const next = places
      .filter((place) => place < this.steps.length - 1 && this.accepts(place, name))
      .filter((place) => !name.startsWith("__") || this.steps[place].text.startsWith("__"))
      .map((place) => (this.steps[place].text === ANY_FOLDERS ? place : place + 1));
    return this.withSkips(next);
  }

  matchesFile(places: number[], name: string): boolean {
    const last = this.steps.length - 1;
    return (
      places.includes(last) && this.accepts(last, name) && (!NOT_DATA.test(name) || this.steps[last].text === name)
    );
  }

  private accepts(place: number, name: string): boolean {
    const { text, expression } = this.steps[place];
    return expression.test(name) && (!name.startsWith(".") || text.startsWith("."));
  }

  private withSkips(places: number[]): number[] {
    const all = new Set(places);
    for (const place of all) if (this.steps[place].text === ANY_FOLDERS) all.add(place + 1);
    return [...all];
  }
}

/** Tests relative paths with forward slashes. A path that is spelled as the pattern matches too. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const glob = new Glob(pattern.split("/"));
  return (path) => {
    const names = path.split("/");
    const places = names.slice(0, -1).reduce((places, name) => glob.enter(places, name), glob.start);
    return path === pattern || glob.matchesFile(places, names[names.length - 1]);
  };
}

/** The folder that holds all of a pattern's matches. */
export function folderOfGlob(pattern: string): string {
  return /^(?:[^*?[{/]+\/)*/.exec(pattern)?.[0].slice(0, -1) ?? "";
}

/** The absolute paths of the local files that match, in no order. */
export async function globFiles(pattern: string): Promise<string[]> {
  const whole = resolve(pattern);
  let base = parse(whole).root;
  const steps = whole.slice(base.length).split(sep);
  // A folder that exists is meant as it is spelled, so a project may live in `runs [old]`.
  while (steps.length > 1 && (await stat(join(base, steps[0])).catch(() => undefined))?.isDirectory()) {
    base = join(base, steps.shift() as string);
  }
  const glob = new Glob(steps);
  const matches = await filesBelow(base, glob, glob.start, []);
  const rest = steps.join("/");
  if (matches.length > 0 || !hasShellSyntax(rest)) return matches;
  const shell = await import("tinyglobby");
  return (await shell.glob(rest, { cwd: base, expandDirectories: false })).map((path) => resolve(base, path));
}

async function filesBelow(folder: string, glob: Glob, places: number[], above: string[]): Promise<string[]> {
  const real = await realpath(folder);
  // A link can lead back to a folder that holds it.
  if (above.includes(real)) return [];
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const inside = glob.enter(places, entry.name);
    const isMatch = glob.matchesFile(places, entry.name);
    if (!isMatch && inside.length === 0) continue;
    // A broken link stays a match, so that reading it names the file that is missing.
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
    if (!target.isDirectory()) found.push(isMatch ? [path] : []);
    else if (inside.length > 0) found.push(await filesBelow(path, glob, inside, [...above, real]));
  }
  return found.flat();
}
