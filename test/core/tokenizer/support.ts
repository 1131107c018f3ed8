import { join } from "node:path";
import { createTokenizer, loadTokenizerSpec } from "../../../src/core/tokenizer/load";
import { repository } from "../../support/files";

export const assetsFolder = join(repository, "dist/assets");

export const loadSpec = (path, cacheFolder = undefined) =>
  loadTokenizerSpec(path === undefined ? undefined : { name: path, path }, { assetsFolder, cacheFolder });

export const load = async (path) => createTokenizer(await loadSpec(path));
