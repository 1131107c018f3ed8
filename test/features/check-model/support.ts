import { truncateSync } from "node:fs";
import { join } from "node:path";
import { checkModelJob } from "../../../src/contracts/check-model";
import { scratchFile, scratchFolder } from "../../support/files";
import { vocabularyKeys, writeGgufModel } from "../../support/gguf.mjs";
import { runJobHere } from "../../support/job";
import { tokenizerJson } from "../bundle/support";

/** Its turns end in a token that llama.cpp does not know by its spelling. */
export const TEMPLATE =
  "{% for m in messages %}<|open|>{{ m.role }}\n{{ m.content }}<|close|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|open|>assistant\n{% endif %}";
export const IDS = { end: 0, open: 1, close: 2 };

export function vocabulary(...more) {
  const json = JSON.parse(JSON.stringify(tokenizerJson()).replaceAll("im_start", "open").replaceAll("im_end", "close"));
  // These two merge only where words are split as by GPT-2.
  json.model.vocab["34"] = 268;
  json.model.merges.push(["3", "4"]);
  json.added_tokens.push(...more.map((content, place) => ({ ...json.added_tokens[0], id: 269 + place, content })));
  return json;
}

/** A faithful model's folder, with some files changed. A file that is null is left out. */
export function folderWith(files = {}, config = {}) {
  const folder = scratchFolder();
  const all = {
    "tokenizer.json": vocabulary(),
    "tokenizer_config.json": { eos_token: "<|close|>", bos_token: "<|endoftext|>", chat_template: TEMPLATE, ...config },
    "config.json": { model_type: "llama", vocab_size: 269 },
    "generation_config.json": { eos_token_id: IDS.close },
    ...files,
  };
  for (const [name, content] of Object.entries(all)) {
    if (content !== null) scratchFile(name, typeof content === "string" ? content : JSON.stringify(content), folder);
  }
  return folder;
}

export const keysOf = (keys, folder = folderWith()) => vocabularyKeys(folder, { pre: "gpt-2", ...keys });
export const ggufWith = (keys, options) => writeGgufModel(join(scratchFolder(), "model.gguf"), keysOf(keys), options);

export function withWeights(folder, name, shapes) {
  let size = 0;
  const tensors = Object.entries(shapes).map(([key, shape]) => {
    size += shape[0] * shape[1];
    return [key, { dtype: "U8", shape, data_offsets: [size - shape[0] * shape[1], size] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(tensors)));
  const file = scratchFile(
    name,
    Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer), header]),
    folder,
  );
  truncateSync(file, 8 + header.length + size);
  return folder;
}

export const check = async (model, options = {}, environment = {}) =>
  checkModelJob.result.parse((await runJobHere(checkModelJob, { model, ...options }, environment)).result);

/** `error turn-end-not-stop`, for each problem but the notes. */
export const found = ({ problems }) =>
  problems.filter(({ severity }) => severity !== "info").map(({ severity, code }) => `${severity} ${code}`);
export const wordsOf = ({ problems }) => problems.map(({ message, fix }) => `${message} ${fix}`).join("\n");
