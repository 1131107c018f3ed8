import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { tableFromIPC } from "@uwdata/flechette";

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** The rows of a folder that `load_from_disk` reads, with lists as plain arrays. */
export const savedRows = (...folder) =>
  tableFromIPC(readFileSync(join(...folder, "data-00000-of-00001.arrow")))
    .toArray()
    .map((row) =>
      Object.fromEntries(Object.entries(row).map(([key, cell]) => [key, typeof cell === "string" ? cell : [...cell]])),
    );

/** Every file under a folder, by its path there, as text that differs when the bytes do. */
export const contentsOf = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => [relative(folder, path).replaceAll("\\", "/"), readFileSync(path, "latin1")]),
  );
