// What the end of a file's name says. The readers go by content; folders and the editor have only names.

/** The extension of a compression, which follows that of the format. */
export const COMPRESSED = /\.(gz|zstd?|xz|bz2)$/i;
/** Files that hold several files or sheets, of which a split can choose some. */
export const CONTAINER = /\.(zip|xlsx)$/i;

/** Whether a text editor would show something else than the rows. It holds for a file inside a zip archive too. */
export const isPacked = (name: string): boolean => COMPRESSED.test(name) || /\.(zip|xlsx)($|\/)/i.test(name);

/** `jsonl` for `a.JSONL.gz`. */
export const extensionOf = (name: string): string =>
  /\.(\w+)$/.exec(name.replace(COMPRESSED, ""))?.[1].toLowerCase() ?? "";

/** No dataset is YAML, so the editor takes such a file for a trainer's config. */
export const isYaml = (name: string): boolean => /\.ya?ml$/i.test(name);
