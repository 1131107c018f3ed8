// Under each trainer, rows of JSONL are measured by outlines. The same rows in a JSON array take the plain path, which
// the trainers' own files of this suite compare with the real ones.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { statsJob } from "../../src/contracts/stats";
import { OutlinePath } from "../../src/features/stats/outline-path";
import { conversations } from "../core/encode/outline-cases";
import { jsonl, scratchFile } from "../support/files";
import { runJobHere } from "../support/job";
import { environmentFolder, modelFolder } from "./trainers/harness";

const TEMPLATES = { qwen3: "qwen3", llama3_1: "llama3", gemma3: "gemma" };
const SETUPS = [
  ["trl", "training", () => ({})],
  ["trl", "training", () => ({ assistant_only_loss: true, padding_free: true })],
  ["unsloth", "training", () => ({})],
  ["unsloth", "training", () => ({ last_response_only: true })],
  ["mlx-lm", "training", () => ({ mask_prompt: true })],
  ["axolotl", "axolotl", () => ({})],
  ["axolotl", "axolotl", () => ({ train_on_inputs: true, min_sample_len: 60 })],
  ["llamafactory", "llamafactory", (name) => ({ template: TEMPLATES[name] })],
  [
    "llamafactory",
    "llamafactory",
    (name) => ({ template: TEMPLATES[name], mask_history: true, enable_thinking: false }),
  ],
];

test.each(Object.keys(TEMPLATES))("with %s, every trainer gives the plain path's report", async (name) => {
  const tokenizer = modelFolder(name);
  const source = JSON.parse(readFileSync(join(tokenizer, "tokenizer_config.json"), "utf8")).chat_template;
  const rows = conversations(`${source} <image> {{idx}} '[[' 'zz'`, 400).map((messages, id) => ({ id, messages }));
  const files = [scratchFile("rows.jsonl", jsonl(rows)), scratchFile("rows.json", JSON.stringify(rows))];
  const measure = vi.spyOn(OutlinePath.prototype, "measure");
  const shares = [];
  for (const [trainer, environment, keysOf] of SETUPS) {
    const options = {
      tokenizer,
      trainer,
      trainerSet: keysOf(name),
      trainerFiles: environmentFolder(environment),
      maxLength: 150,
      cache: false,
    };
    measure.mockClear();
    const reports = [];
    for (const data of files) {
      const { length_tables, kept, problem_counts, mask_sources, top_100_longest_instances } = (
        await runJobHere(statsJob, { ...options, data })
      ).result;
      reports.push({ length_tables, kept, problem_counts, mask_sources, top_100_longest_instances });
    }
    expect(reports[0], JSON.stringify([trainer, options.trainerSet])).toEqual(reports[1]);
    shares.push(measure.mock.results.filter(({ value }) => value).length / rows.length);
  }
  measure.mockRestore();
  console.log(`Outlined with ${name}: ${shares.map((share, index) => `${SETUPS[index][0]} ${share}`).join(", ")}`);
  if (name !== "gemma3") expect(Math.min(...shares)).toBeGreaterThan(0.05);
});
