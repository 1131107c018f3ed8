import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tinyModel } from "../../../scripts/tiny-model.mjs";
import { characterOfByte } from "../../../src/core/tokenizer/byte-spelling";
import { openBundle } from "../../../src/serving/bundle/open";
import { Region } from "../../../src/serving/bundle/region";
import { repository, scratchFile, scratchFolder } from "../../support/files";

export const folders = { assetsFolder: join(repository, "dist/assets") };
export const sampleModel = join(repository, "samples/tiny.tflite");
export const golden = (name) => join(import.meta.dirname, "goldens", name);
export const modelFile = (options) => scratchFile("model.tflite", tinyModel(options));
export const codesOf = ({ problems }) => problems.map(({ code }) => code);

export const CHATML =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

/** A byte-level BPE of 268 tokens. Its last merge makes a token that holds part of an emoji. */
export function tokenizerJson() {
  const special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"];
  const merges = ["Ġ Ġ", "h e", "Ġ t", "Ġt he", "Ċ Ċ", "Ã ©", "i s", "Ġ is", "ð Ł"].map((merge) => merge.split(" "));
  const tokens = [...special, ...characterOfByte, ...merges.map((merge) => merge.join(""))];
  const step = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: true };
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  return {
    added_tokens: special.map((content, id) => ({ id, content, ...flags })),
    pre_tokenizer: step,
    decoder: step,
    model: { type: "BPE", vocab: Object.fromEntries(tokens.map((token, id) => [token, id])), merges },
  };
}

export function tokenizerFolder(config = {}, json = tokenizerJson()) {
  const folder = scratchFolder();
  scratchFile("tokenizer.json", JSON.stringify(json), folder);
  scratchFile(
    "tokenizer_config.json",
    JSON.stringify({ eos_token: "<|endoftext|>", chat_template: CHATML, ...config }),
    folder,
  );
  return folder;
}

export function entriesOf(path) {
  return openBundle(Region.of(readFileSync(path))).entries.map(({ name, data }) => ({
    name,
    offset: data.offset,
    bytes: data.read(0, data.size),
  }));
}

/** Runs a job in this process, writing straight to its outputs. */
export async function runHere(job, { run }, options) {
  const context = {
    signal: new AbortController().signal,
    environment: { ...folders, cacheFolder: process.env.TOKENLOOM_CACHE, hub: { offline: true } },
    declareOutputs: async (outputs) => outputs.map((output) => output.path ?? output),
    progress() {},
    reads() {},
    warn() {},
  };
  return job.result.parse(await run(job.options.parse(options), context));
}
