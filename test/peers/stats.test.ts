import { join } from "node:path";
import { expect, test } from "vitest";
import { cliJson } from "../support/cli";
import { closeTo } from "../support/close";
import { packagedTokenizer } from "../support/files";
import { askPeer, realData } from "./support";

const oracle = (cases) => askPeer(join(import.meta.dirname, "stats_oracle.py"), cases);
const chat = (name) => realData(`chat/${name}.jsonl`);

test("open-instruct's keys equal those of the reference tokenizers and pandas, in its order", async () => {
  const tokenizers = [packagedTokenizer("llama3_1"), packagedTokenizer("qwen3"), realData("tokenizers/llama2.model")];
  const files = ["tulu3_oasst_messages", "gsm8k_messages", "retail_tools_messages", "quoref_prompt_completion"].map(
    chat,
  );
  const cases = tokenizers.flatMap((tokenizer) => files.map((data) => ({ data, tokenizer })));
  for (const [index, { open_instruct: expected }] of (await oracle(cases)).entries()) {
    const { data, tokenizer } = cases[index];
    const report = await cliJson(["stats", "--data_path", data, "--tokenizer", tokenizer]);
    expect(report, `${data} with ${tokenizer}`).toEqual(closeTo(expected));
    expect(Object.keys(report)).toEqual(Object.keys(expected));
  }
});

test("templated and trained lengths equal apply_chat_template's, tools included", async () => {
  const tokenizer = packagedTokenizer("qwen3");
  const cases = [
    { data: chat("retail_tools_messages"), tokenizer, template: realData("templates/qwen-2.5.jinja") },
    { data: chat("tulu3_oasst_messages"), tokenizer, template: realData("templates/qwen-3-generation.jinja") },
  ];
  for (const [index, expected] of (await oracle(cases)).entries()) {
    const { data, template } = cases[index];
    const report = await cliJson(["stats", data, "--tokenizer", tokenizer, "--template", template]);
    expect(report).toMatchObject(closeTo({ ...expected.open_instruct, ...expected.templated }));
  }
});
