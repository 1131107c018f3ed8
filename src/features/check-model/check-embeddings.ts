// Whether the weights have a row for every token. Only the headers of weight files are read.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { formatCount, formatNumber } from "../../contracts/wording";
import { isSettings, modelSetting, readSettings } from "../../core/tokenizer/config-files";
import { type Findings, quote } from "../../serving/findings";
import { isForMedia } from "./compare";
import type { ModelFiles } from "./exported";
import { safetensorsShapes } from "./safetensors";

export const EMBEDDING = /(^|\.)(embed_tokens|wte|word_embeddings|tok_embeddings|embed_in|shared)\./;

interface Rows {
  count: number;
  file: string;
}

async function rowsInWeights(folder: string, findings: Findings): Promise<Rows | undefined> {
  const index = (await readSettings(join(folder, "model.safetensors.index.json")))?.weight_map;
  const present = await readdir(folder);
  const listed = isSettings(index) ? [...new Set(Object.values(index).map(String))] : [];
  // A download of the tokenizer alone has the index and none of its files.
  const names = present.includes("model.safetensors")
    ? ["model.safetensors"]
    : listed.some((name) => present.includes(name))
      ? listed
      : [];
  let rows: Rows | undefined;
  for (const file of names.map((name) => join(folder, name))) {
    const shapes = [...((await findings.attempt(() => safetensorsShapes(file))) ?? [])];
    const [, shape] =
      shapes.find(([name]) => EMBEDDING.test(name) && name.endsWith(".weight") && !/vision|audio/.test(name)) ?? [];
    if (shape) rows ??= { count: shape[0], file };
  }
  return rows;
}

async function rowsOf({ gguf, spec }: ModelFiles, findings: Findings): Promise<Rows | undefined> {
  if (gguf) {
    const holder = gguf.find(({ shapes }) => shapes.has("token_embd.weight"));
    return holder && { count: holder.shapes.get("token_embd.weight")?.[1] ?? 0, file: holder.file };
  }
  const { folder } = spec.tokenizer;
  if (folder === undefined) return undefined;
  const file = join(folder, "config.json");
  const config = await findings.attempt(() => readSettings(file));
  const stated = modelSetting(config, "vocab_size");
  const weights = await rowsInWeights(folder, findings);
  if (weights && typeof config?.vocab_size === "number" && !config.text_config && stated !== weights.count) {
    const message = `vocab_size is ${formatNumber(config.vocab_size)}, but the embedding has ${formatCount(weights.count, "row")}, so the model does not load.`;
    findings.at({ file }).error("embedding-size-differs", message, `Set vocab_size to ${weights.count}.`);
  }
  return weights ?? (typeof stated === "number" ? { count: stated, file } : undefined);
}

/** Gives the number of rows. */
export async function checkEmbeddings(files: ModelFiles, findings: Findings): Promise<number | undefined> {
  const rows = await rowsOf(files, findings);
  if (!rows) return undefined;
  const { idToToken, info, config } = files.encoder.tokenizer;
  const here = findings.at({ file: rows.file });
  const beyond = Array.from({ length: Math.max(0, info.vocab_size - rows.count) }, (_, place) => rows.count + place);
  const used = [
    ...new Set([
      ...beyond.filter((id) => files.gguf || !isForMedia(idToToken(id) ?? "<image>")),
      ...config.stopIds.filter((id) => id >= rows.count),
    ]),
  ];
  if (used.length > 0) {
    const [id] = used;
    const first = idToToken(id) === undefined ? `The stop token ${id}` : `${quote(idToToken(id) ?? "")} (id ${id})`;
    const which = used.length > 1 ? `${first} and ${formatCount(used.length - 1, "more token")} are` : `${first} is`;
    const effect = files.gguf ? "llama.cpp cannot load the file" : "the model can neither read nor write such a token";
    const fix = "Export the model whose embeddings training resized, or take the tokens out of the tokenizer.";
    here.error(
      "token-out-of-range",
      `${which} past the embedding's ${formatCount(rows.count, "row")}, so ${effect}.`,
      fix,
    );
  } else if (files.gguf && rows.count > info.vocab_size) {
    const message = `The embedding has ${formatCount(rows.count, "row")} for ${formatCount(info.vocab_size, "token")}, so llama.cpp cannot load the file.`;
    here.error("embedding-size-differs", message, "Convert it again with the tokenizer that training saved.");
  }
  return rows.count;
}
