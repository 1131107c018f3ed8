import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../../support/cli";
import { packagedTokenizer, parseJsonl, readJsonl, repository, scratchFolder } from "../../support/files";
import { assistant, collateWith, dataFile, pair, user, webgpt } from "../pairs/support";

const golden = JSON.parse(readFileSync(join(repository, "test/features/collate/goldens/batches.json"), "utf8"));
const [bert] = golden.expected;
const tokenizer = join(repository, bert.tokenizer);

const collate = (rows, options) => collateWith({ data: dataFile(rows), tokenizer, ...options });

test("the job's batches equal those of transformers, with every option", async () => {
  const ours = [];
  for (const options of golden.cases) ours.push((await collate(golden.lines, options)).batches);
  expect(ours).toEqual(bert.batches);
});

test("a batch counts lines, of strings or of messages", async () => {
  const rows = golden.lines.flatMap(({ prompt, pairs }) => pairs.map((answers) => pair(prompt, ...answers)));
  const chats = rows.map(({ prompt, chosen, rejected }) =>
    pair([user(prompt)], [assistant(chosen)], [assistant(rejected)]),
  );
  for (const data of [rows, chats]) expect((await collate(data, { batchSize: 3 })).batches).toEqual(bert.batches[0]);
});

test("the CLI prints one batch a line, and says which rows it skipped", async () => {
  const data = dataFile([...golden.lines, { prompt: "why", pairs: [["a"]] }]);
  const { stdout, stderr, code } = await cli(["collate", data, "--tokenizer", tokenizer, "--batch-size", 2, "--json"]);
  expect([code, parseJsonl(stdout)]).toEqual([0, bert.batches[0]]);
  expect(stderr).toMatch(/data\.jsonl:4 \(pairs\[0\]\).*Skipped 1 row/s);
});

test("files hold the same batches, as JSONL and as safetensors", async () => {
  const folder = scratchFolder();
  for (const name of ["b.jsonl", "b.safetensors"])
    await collate(golden.lines, { batchSize: 2, out: join(folder, name) });
  expect(readJsonl(join(folder, "b.jsonl"))).toEqual(bert.batches[0]);

  const bytes = readFileSync(join(folder, "b.safetensors"));
  const start = 8 + Number(bytes.readBigUInt64LE());
  const header = JSON.parse(bytes.subarray(8, start).toString());
  for (const [number, batch] of bert.batches[0].entries()) {
    for (const [name, rows] of Object.entries(batch)) {
      const { shape, data_offsets } = header[`${number}.${name}`];
      const values = rows.flat().map((_, place) => Number(bytes.readBigInt64LE(start + data_offsets[0] + 8 * place)));
      expect([shape, values]).toEqual([[rows.length, rows[0].length], rows.flat()]);
    }
  }
});

test("pairs that the cut makes identical are counted, and can be dropped", async () => {
  const rows = [pair("why", `${"the ".repeat(20)}yes`, `${"the ".repeat(20)}no`), pair("why", "yes", "no")];
  const { result, warnings } = await collate(rows, { maxLength: 16 });
  expect(result).toMatchObject({ num_pairs: 2, num_identical_after_cut: 1 });
  expect(warnings).toMatchObject([
    { code: "identical-after-cut", action: { option: "dropIdenticalAfterCut", value: true } },
  ]);
  expect((await collate(rows, { maxLength: 16, dropIdenticalAfterCut: true })).batches[0].input_ids).toHaveLength(2);
});

test("a tokenizer with no pad token gets the fix", async () => {
  const failure = collate(golden.lines, { tokenizer: packagedTokenizer("llama2") });
  await expect(failure).rejects.toMatchObject({
    problem: { code: "no-pad-token", action: { option: "padToken", value: "</s>" } },
  });
});

test("comparisons that are not pairs yet are sent to the builder", async () => {
  await expect(collate([webgpt("q", "a", "b", 1)])).rejects.toMatchObject({ problem: { code: "wrong-shape" } });
});
