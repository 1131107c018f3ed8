import { readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "vitest";
import { packagedTokenizer } from "../../support/files";
import { expectNothingVanishes } from "./planted";

it.each(["qwen3", "llama3_1", "gemma3", "deepseek_v3"])(
  "under the template of %s, each planted word is in the text or a finding names its place",
  (name) => {
    const config = JSON.parse(readFileSync(join(packagedTokenizer(name), "tokenizer_config.json"), "utf8"));
    return expectNothingVanishes(config.chat_template, 4);
  },
);
