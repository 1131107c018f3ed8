import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { cli, cliJson } from "../support/cli";
import { jsonl, packagedTokenizer, parseJsonl, repository, scratchFile } from "../support/files";

const library = createRequire(import.meta.url)("../../dist/index.js");
const call = { cwd: repository };
const data = "samples/chat.jsonl";

test("a job's function gives what its command prints", async () => {
  expect(await library.stats({ data, maxLength: 128 }, call)).toEqual(
    await cliJson(["stats", data, "--max-length", 128], call),
  );
  const lines = [];
  await library.render({ data }, (line) => lines.push(line), call);
  expect(lines).toEqual(parseJsonl((await cli(["render", data, "--json"], call)).stdout));
});

test("bad input, a misspelt option and a cancel each reject with their own error", async () => {
  await expect(library.stats({ data: "nothing.jsonl" })).rejects.toBeInstanceOf(library.InputError);
  await expect(library.stats({ data, maxLenght: 1 }, call)).rejects.toThrow('no option "maxLenght"');
  await expect(library.stats({ data }, { ...call, signal: AbortSignal.abort() })).rejects.toBeInstanceOf(
    library.CancelledError,
  );
});

test("the collator gives the batch that collate prints", async () => {
  const tokenizer = packagedTokenizer("qwen3");
  const prompts = [{ prompt: "Two and two?", pairs: [[" Four.", " I would rather not say."]] }];
  const collator = await library.createCollator(tokenizer, { padToMultipleOf: 8 });
  const file = scratchFile("pairs.jsonl", jsonl(prompts));
  expect(collator(prompts)).toEqual(
    await cliJson(["collate", file, "--tokenizer", tokenizer, "--pad-to-multiple-of", 8]),
  );
});
