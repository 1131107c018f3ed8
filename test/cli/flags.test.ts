import { expect, test } from "vitest";
import { jobs } from "../../src/contracts/jobs";
import { cli } from "../support/cli";
import { repository } from "../support/files";

const stats = (...flags) => cli(["stats", "samples/chat.jsonl", ...flags], { cwd: repository });

test.each([
  [["--max-length", "many"], "It must be a number."],
  [["--max-length", "0"], "--max-length cannot be 0"],
  [["--overflow", "middle"], '--overflow cannot be "middle"'],
  [["--map", "text"], "It must have the form FIELD=COLUMN."],
  [["--max-lenght", "5"], "Did you mean --max-length?"],
  [["--shard", "2/2", "--out", "unused"], "parts count from 0 to 1"],
])("bad usage ends with 2 and its cause: %j", async (flags, cause) => {
  expect(await stats(...flags)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
});

test("a missing argument is named", async () => {
  expect((await cli(["convert"])).stderr).toContain("DATA is missing. --out is missing.");
});

test("flags that scripts pass everywhere are taken where they have no use", async () => {
  expect((await stats("--seed", 1, "--json")).code).toBe(0);
});

test("the help lists every job", async () => {
  const { code, stdout } = await cli(["--help"]);
  expect(code).toBe(0);
  for (const { name } of jobs) expect(stdout).toContain(`\n  ${name} `);
});
