// Small tokenizers of every kind, trained by Rust `tokenizers`: see fixtures/make.py.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFile, scratchFolder } from "../../support/files";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** The folder of a fixture with some of its parts replaced, and other files beside it. */
export function variant(name, { model, ...parts } = {}, files = {}) {
  const json = JSON.parse(readFileSync(fixture(`${name}.json`), "utf8"));
  const folder = scratchFolder();
  const changed = {
    ...json,
    ...parts,
    model: typeof model === "function" ? model(json.model) : { ...json.model, ...model },
  };
  for (const [file, content] of Object.entries({ "tokenizer.json": changed, ...files })) {
    scratchFile(file, typeof content === "string" ? content : JSON.stringify(content), folder);
  }
  return folder;
}

export const added = (content, flags = {}) => ({
  ...{ id: 0, content, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true },
  ...flags,
});
