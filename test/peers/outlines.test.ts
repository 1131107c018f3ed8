// The outlines against the plain path, which templates.test.ts compares with transformers.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compareWithPlainPath } from "../core/encode/outline-cases";
import { load } from "../core/tokenizer/support";
import { packagedTokenizer } from "../support/files";
import { realData } from "./support";

const folder = realData("templates");
const TOKENIZERS = {
  qwen: "qwen3",
  "llama-3": "llama3_1",
  gemma: "gemma3",
  deepseek: "deepseek_v3",
  "gpt-oss": "gptoss",
};

test("every real template gives the plain path's results, and most are outlined", async () => {
  const [shares, loaded] = [{}, {}];
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".jinja"))) {
    const [, name = "llama2"] = Object.entries(TOKENIZERS).find(([start]) => file.startsWith(start)) ?? [];
    loaded[name] ??= await load(packagedTokenizer(name));
    const tokenizer = loaded[name];
    shares[file] = await compareWithPlainPath(tokenizer, readFileSync(join(folder, file), "utf8"), { count: 540 });
  }
  const notOutlined = Object.keys(shares).filter((file) => shares[file] < 0.15);
  console.log(`Not outlined: ${notOutlined.join(", ")}`);
  expect(notOutlined.length).toBeLessThan(Object.keys(shares).length / 4);
  expect(notOutlined.filter((file) => /^(qwen-3|llama-3.1|gemma-3).jinja/.test(file))).toEqual([]);
});
