// Every supervised and DPO config among the examples of LLaMA-Factory's source distribution.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it, vi } from "vitest";
import { parse } from "yaml";
import { devCache } from "../../scripts/python.mjs";
import { InputError } from "../../src/contracts/errors";
import { renderJob } from "../../src/contracts/render";
import { statsJob } from "../../src/contracts/stats";
import { jsonl, repository, scratchFile } from "../support/files";
import { runJobHere } from "../support/job";
import { modelFolder } from "./trainers/harness";

const VERSION = "0.9.5";

function checkout(): string {
  const folder = join(devCache, "trainers", `llamafactory-${VERSION}`);
  if (existsSync(folder)) return folder;
  const download = ["download", "--quiet", "--no-deps", "--no-binary", "llamafactory", "--ignore-requires-python"];
  const pip = join(devCache, "uv", process.platform === "win32" ? "Scripts" : "bin", "pip");
  execFileSync(pip, [...download, "--dest", join(folder, ".."), `llamafactory==${VERSION}`]);
  execFileSync("tar", ["-xzf", `${folder}.tar.gz`, "-C", join(folder, "..")]);
  return folder;
}

it("reads each example as the docs count it", async () => {
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  const root = checkout();
  const info = JSON.parse(readFileSync(join(root, "data/dataset_info.json"), "utf8"));
  const answer = { from: "gpt", value: "So." };
  const row = {
    ...{ instruction: "Why?", input: "", output: "So.", images: [], videos: [], audios: [] },
    ...{ conversations: [{ from: "human", value: "Why?" }], chosen: answer, rejected: answer },
    messages: [
      { role: "user", content: "Why?" },
      { role: "assistant", content: "So." },
    ],
  };
  const standIn = scratchFile("rows.jsonl", jsonl([row]));
  const groups = { exact: [], named: [], refused: [] };
  for (const name of readdirSync(join(root, "examples"), { recursive: true }).map(String).sort()) {
    const trainerConfig = join(root, "examples", name);
    const config = name.endsWith(".yaml") ? parse(readFileSync(trainerConfig, "utf8"), { uniqueKeys: false }) : {};
    if (!(config.train_dataset || (config.dataset && ["sft", "dpo"].includes(config.stage)))) continue;
    // The models and a few datasets are on the Hub or nowhere, so a local model and a row of every form stand in.
    const entries = (config.dataset?.split(/, */) ?? []).map((key) => {
      const { file_name, formatting, ranking, columns, tags } = info[key] ?? {};
      return [
        key,
        { file_name: file_name ? join(root, "data", file_name) : standIn, formatting, ranking, columns, tags },
      ];
    });
    const dataset_dir = dirname(scratchFile("dataset_info.json", JSON.stringify(Object.fromEntries(entries))));
    const options = {
      trainerConfig,
      trainerFiles: root,
      tokenizer: modelFolder("llama2"),
      trainerSet: { max_samples: 3, dataset_dir },
    };
    try {
      const { result } = await runJobHere(statsJob, { ...options, cache: false });
      if (result.trainer.exact)
        expect(
          [result.num_instances > 0, result.problems.filter(({ severity }) => severity === "error")],
          name,
        ).toEqual([true, []]);
      groups[result.trainer.exact ? "exact" : "named"].push(`${name} ${result.trainer.unfollowed_keys}`);
    } catch (error) {
      if (!(error instanceof InputError) || !config.train_dataset) throw new Error(name, { cause: error });
      expect(error.problem).toMatchObject({
        code: "trainer-unfollowed",
        at: { file: trainerConfig, line: expect.any(Number) },
      });
      groups.refused.push(name);
    }
  }
  const { exact, named, refused } = groups;
  const counts = `Of the ${exact.length + named.length + refused.length} supervised and DPO examples in its repository, ${exact.length} are exact, ${named.length} are read with their unfollowed keys named, and ${refused.length} are refused`;
  const page = readFileSync(join(repository, "docs/llamafactory.md"), "utf8").replaceAll("\n", " ");
  expect(page.includes(counts), `${counts}\n${named.join("\n")}`).toBe(true);
});

it("does not call a byte-level vocabulary exact that the trainer loads as LlamaTokenizer", async () => {
  const trainerConfig = join(checkout(), "examples/train_lora/qwen3_lora_sft.yaml");
  const options = {
    trainerConfig,
    tokenizer: modelFolder("deepseek_v3"),
    trainerSet: { template: "deepseek3", max_samples: 1 },
  };
  const { result } = await runJobHere(renderJob, options);
  expect(result.trainer.unfollowed_keys).toEqual(["model_name_or_path"]);
});
