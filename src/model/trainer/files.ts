// Finds a trainer's package in a Python environment, a checkout or a wheel. Its files are only ever read.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError, messageOf } from "../../contracts/errors";
import type { Watch } from "../../core/tokenizer/locate";
import type { Profile, TrainerFiles } from "../../core/trainers/profile";

type Package = Profile["package"];

const ENVIRONMENT_FOLDERS = [".venv", "venv", "env", ".env", ".conda"];
/** Where a checkout keeps its version, from the package's folder. */
const VERSION_FILES = ["_version.py", "__init__.py", "extras/env.py", "../VERSION", "../../VERSION"];

/** A folder and those above it, the nearest first. */
export function foldersUp(folder: string): string[] {
  const path = resolve(folder);
  return dirname(path) === path ? [path] : [path, ...foldersUp(dirname(path))];
}

/** The active environments, then those beside the config or the working folder, then those of the PATH. */
export function usualPlaces(near: string[], python: { active: string[]; onPath: string[] }): string[] {
  const nearby = near.flatMap(foldersUp).flatMap((up) => [...ENVIRONMENT_FOLDERS.map((name) => join(up, name)), up]);
  return [...new Set([...python.active, ...nearby, ...python.onPath])];
}

export async function findTrainerFiles(
  places: string[],
  wanted: Package,
  watch: Watch,
): Promise<TrainerFiles | undefined> {
  for (const place of places) {
    if (/\.(whl|zip)$/i.test(place) && existsSync(place)) return wheelFiles(watch(place), wanted);
    const found = packageIn(place, wanted, watch);
    if (found) return found;
  }
  return undefined;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** A file that cannot be read counts as missing. Python reads source with universal newlines. */
function textOf(file: string): string | undefined {
  try {
    return asSource(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

const asSource = (text: string): string => text.replace(/\r\n?/g, "\n");

function versionIn(name: string, { distribution }: Package): string | undefined {
  const [, named, version] = /^([^/]+)-([^-/]+)\.dist-info(?:\/|$)/.exec(name) ?? [];
  const plain = (text: string): string => text.toLowerCase().replace(/[-_.]+/g, "_");
  return named && plain(named) === plain(distribution) ? version : undefined;
}

function packageIn(place: string, wanted: Package, watch: Watch): TrainerFiles | undefined {
  const isInterpreter =
    /^python[\d.]*(\.exe)?$/i.test(basename(place)) && existsSync(place) && statSync(place).isFile();
  const root = isInterpreter ? dirname(place).replace(/[\\/](bin|Scripts)$/, "") : place;
  const libraries = namesIn(join(root, "lib")).filter((name) => name.startsWith("python"));
  const holders = [
    root,
    join(root, "src"),
    join(root, "Lib", "site-packages"),
    ...libraries.flatMap((name) => ["site-packages", "dist-packages"].map((site) => join(root, "lib", name, site))),
    ...(basename(resolve(root)) === wanted.folder ? [join(root, "..")] : []),
  ];
  for (const holder of holders) {
    const folder = join(holder, wanted.folder);
    const isThere = existsSync(join(folder, "__init__.py"));
    if (!isThere && !holder.endsWith("-packages")) continue;
    const info = namesIn(holder).find((name) => versionIn(name, wanted));
    if (isThere) {
      watch(join(folder, "__init__.py"));
      return folderFiles(folder, info ? versionIn(info, wanted) : checkoutVersion(folder), watch);
    }
    // `pip install -e` leaves only the checkout's address.
    const url = info && /"url":\s*"(file:[^"]+)"/.exec(textOf(join(holder, info, "direct_url.json")) ?? "")?.[1];
    const checkout = url && URL.canParse(url) ? fileURLToPath(url) : undefined;
    if (checkout && !resolve(holder).startsWith(join(checkout, "lib"))) return packageIn(checkout, wanted, watch);
  }
  return undefined;
}

function checkoutVersion(folder: string): string | undefined {
  const pattern = /^(?:(?:__version__|VERSION) = ["'])?(\d+\.\d+[\w.+]*)["']?\s*$/m;
  return VERSION_FILES.map((name) => pattern.exec(textOf(join(folder, name)) ?? "")?.[1]).find(Boolean);
}

function folderFiles(location: string, version: string | undefined, watch: Watch): TrainerFiles {
  return {
    version,
    location,
    async read(path) {
      const file = watch(join(location, path));
      const text = textOf(file);
      return text === undefined ? undefined : { text, file };
    },
    list: async (folder) => namesIn(join(location, folder)),
  };
}

async function wheelFiles(location: string, wanted: Package): Promise<TrainerFiles | undefined> {
  const { TextWriter, Uint8ArrayReader, ZipReader } = await import("@zip.js/zip.js/lib/zip-core-native.js");
  const unreadable = (error: unknown): never => {
    const message = `The wheel cannot be read: ${messageOf(error)}.`;
    throw new InputError({ code: "trainer-files-missing", message, fix: "Download it again.", at: { file: location } });
  };
  const bytes = new Uint8Array(await readFile(location).catch(unreadable));
  const reader = new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false, checkSignature: true });
  const entries = new Map((await reader.getEntries().catch(unreadable)).map((entry) => [entry.filename, entry]));
  const names = [...entries.keys()];
  if (!entries.has(`${wanted.folder}/__init__.py`)) return undefined;
  return {
    version: names.map((name) => versionIn(name, wanted)).find(Boolean),
    location,
    async read(path) {
      const entry = entries.get(`${wanted.folder}/${path}`);
      if (!entry || entry.directory) return undefined;
      const text = await entry.getData(new TextWriter()).catch(unreadable);
      return { text: asSource(text), file: join(location, entry.filename) };
    },
    async list(folder) {
      const prefix = `${wanted.folder}/${folder}/`.replace(/\/+/g, "/");
      const inner = names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
      return [...new Set(inner.map((name) => name.split("/")[0]))].filter(Boolean).sort();
    },
  };
}
