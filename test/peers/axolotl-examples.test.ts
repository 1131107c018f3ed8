// Every example config in axolotl's source release, read with one tokenizer in place of its model.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { devCache, python } from "../../scripts/python.mjs";
import { profile } from "../../src/core/trainers/axolotl/profile";
import { loadTrainerModel } from "../../src/model/trainer/load";
import { readEnvironment } from "../../src/runner/environment";
import { packagedTokenizer, repository } from "../support/files";
import { environmentFolder } from "./trainers/harness";

/** Keys of the examples that axolotl itself does not have, or no longer has. */
const NOT_IN_SCHEMA = ["context_parapllel_size", "test_value", "max_packed_sequence_len", "diffusion"];

function examplesFolder(): string {
  const version = profile.package.testedVersion;
  const release = `axolotl-${version}`;
  const folder = join(devCache, "trainers", release);
  const download = ["-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", "axolotl", "--dest", folder];
  if (!existsSync(join(folder, `${release}.tar.gz`)))
    execFileSync(python("axolotl"), [...download, `axolotl==${version}`]);
  execFileSync("tar", ["-xzf", `${release}.tar.gz`, `${release}/examples`], { cwd: folder });
  return join(folder, release, "examples");
}

it("reads every supervised and DPO example, with the counts that the docs give", async () => {
  const folder = examplesFolder();
  const context = {
    environment: readEnvironment(),
    signal: new AbortController().signal,
    warn() {},
    reads() {},
    progress() {},
  };
  const options = {
    tokenizer: packagedTokenizer("llama2"),
    trainerFiles: environmentFolder("axolotl"),
    trainOn: "assistant",
  };
  const counts = { exact: 0, heldOut: 0, unfollowed: 0 };
  const keys = new Set<string>();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.ya?ml$/.test(name),
  )) {
    const trainerConfig = join(folder, name);
    const config = parse(readFileSync(trainerConfig, "utf8"), { uniqueKeys: false });
    const isOtherMethod = config.pretraining_dataset || config.reward_model || config.process_reward_model;
    if (!config.base_model || isOtherMethod || !["dpo", "ipo"].includes(config.rl ?? "dpo")) continue;
    const { trainer, datasets } = await loadTrainerModel({ ...options, trainerConfig }, context, {
      async *rowsOf() {},
    });
    expect(datasets.length, name).toBeGreaterThan(0);
    // The class of the tokenizer can be judged only beside the example's own model.
    const named = trainer.info.unfollowed_keys.filter((key) => key !== "tokenizer_type");
    for (const key of named) keys.add(key.replace(/^datasets\.\d+\./, ""));
    counts[named.length === 0 ? "exact" : named.join() === "val_set_size" ? "heldOut" : "unfollowed"]++;
  }
  const docs = readFileSync(join(repository, "docs/axolotl.md"), "utf8");
  const table = docs.slice(docs.indexOf("## Example configs"));
  expect(Array.from(table.matchAll(/^\| +(\d+) +\|/gm), ([, count]) => Number(count))).toEqual(Object.values(counts));
  expect([...keys].filter((key) => !docs.includes(`\`${key}\``) && !NOT_IN_SCHEMA.includes(key))).toEqual([]);
});
