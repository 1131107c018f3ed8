import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, cliJson, cliPath } from "../support/cli";
import { repository, scratchFile, scratchFolder } from "../support/files";
import { askPeer, realData } from "./support";

const filesOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);

test("on two Ray nodes, with one killed in mid-run, the report, the tokenizer and a mix equal one process's", async () => {
  const data = scratchFile("corpus.jsonl", readFileSync(realData("text/c4.jsonl"), "utf8").repeat(24));
  const [single, spread] = [scratchFolder(), scratchFolder()].map((folder) => join(folder, "tokenizer"));
  const stats = ["stats", data, "--max-length", "512", "--json"];
  const train = ["train-tokenizer", data, "--vocab-size", "4000", "--out"];
  const mix = ["mix", data, realData("text/wikipedia.txt"), "--weight", "3", "1", "--validation", "0.1", "--out"];
  const [mixed, mixedAlone] = [scratchFolder(), scratchFolder()].map((folder) => join(folder, "mix"));
  const [report, training, mixing] = await askPeer(
    join(import.meta.dirname, "ray_cluster.py"),
    {
      driver: join(repository, "scripts/ray_driver.py"),
      tokenloom: `"${process.execPath}" "${cliPath}"`,
      jobs: [stats, [...train, spread], [...mix, mixed]].map((args) => ({ work: scratchFolder(), args })),
    },
    "ray",
  );
  expect(report).toEqual({ code: 0, killed: true, stdout: (await cli([...stats, "--workers", 1])).stdout });
  expect(training).toMatchObject({ code: 0, killed: true });
  await cliJson([...train, single, "--workers", 1]);
  expect(filesOf(spread)).toEqual(filesOf(single));
  expect(mixing).toMatchObject({ code: 0, killed: true });
  await cliJson([...mix, mixedAlone, "--workers", 1]);
  expect(filesOf(mixed)).toEqual(filesOf(mixedAlone));
});
