// What TRL keeps in files: its marked templates, and the datasets that it saves.
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { verifyJob } from "../../../src/contracts/verify";
import { profile as trl } from "../../../src/core/trainers/trl/profile";
import { replacementsIn } from "../../../src/core/trainers/trl/training-template";
import { findTrainerFiles } from "../../../src/model/trainer/files";
import { jsonl, scratchFile, scratchFolder } from "../../support/files";
import { runJobHere } from "../../support/job";
import { askPeer } from "../support";
import { environmentFolder, modelFolder } from "./harness";
import { type RowKind, realRows } from "./rows";

function configOf(kind: RowKind, keys: object): string {
  const folder = scratchFolder();
  scratchFile("data/train.jsonl", jsonl(realRows(kind, 20)), folder);
  return scratchFile(
    "run.yaml",
    JSON.stringify({ model_name_or_path: modelFolder("qwen3"), dataset_name: "data", ...keys }),
    folder,
  );
}

const trainerFiles = environmentFolder("training");
let configs: string[];
let swaps: [string, string | null][];

beforeAll(async () => {
  configs = [
    configOf("plain", { assistant_only_loss: true }),
    configOf("system", { packing: true }),
    configOf("pairs", { beta: 0.1, max_length: 2048 }),
  ];
  swaps = await askPeer(join(import.meta.dirname, "trl_files.py"), configs, "training");
});

const verify = async (config: string, more = {}) =>
  (await runJobHere(verifyJob, { trainerConfig: config, tokenized: `${config}.saved`, trainerFiles, ...more })).result;

it("takes the marked template that TRL takes, for each template in its files", async () => {
  const ours = await replacementsIn(await findTrainerFiles([trainerFiles], trl.package, (path) => path));
  expect(swaps.filter(([, marked]) => marked).length).toBeGreaterThan(50);
  const wrong = swaps.filter(([own, marked]) => (ours.get(own.replace(/\n$/, ""))?.text ?? null) !== marked);
  expect(wrong.map(([own]) => own.slice(0, 80))).toEqual([]);
});

it("verifies what TRL saved, shuffled: masked, packed and as pairs", async () => {
  for (const config of configs)
    expect(await verify(config)).toMatchObject({ num_equal: 20, num_different: 0, num_missing: 0, num_extra: 0 });
});

it("pairs every row with its own when a key is wrong", async () => {
  const result = await verify(configs[0], { trainerSet: { assistant_only_loss: false } });
  expect(result).toMatchObject({ num_equal: 0, num_different: 20, num_missing: 0, num_extra: 0 });
});
