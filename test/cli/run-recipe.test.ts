import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cli, cliJson } from "../support/cli";
import { jsonl, readJsonl, scratchFile, scratchFolder } from "../support/files";

const CONVERT = { job: "convert", data: "./rows.jsonl", out: "./out.jsonl", map: { user: "q", assistant: "a" } };

function projectWith(recipes) {
  const folder = scratchFolder();
  scratchFile("tokenloom.json", `// Mine\n${JSON.stringify({ recipes })}`, folder);
  scratchFile("rows.jsonl", jsonl([{ q: "Hi", a: "Hello" }]), folder);
  return folder;
}

test("a recipe's paths count from the project, and a flag's from where the user is", async () => {
  const folder = projectWith({ chat: CONVERT });
  const cwd = dirname(scratchFile("inner/rows.jsonl", jsonl([{ q: "Bye", a: "See you" }]), folder));
  expect((await cliJson(["run", "chat"], { cwd })).num_rows).toBe(1);
  expect(readJsonl(join(folder, "out.jsonl"))[0].messages[1].content).toBe("Hello");

  await cliJson(["run", "chat", "rows.jsonl", "--out", "mine.jsonl"], { cwd });
  expect(readJsonl(join(cwd, "mine.jsonl"))[0].messages[1].content).toBe("See you");
});

test("a recipe replaces its output only when forced", async () => {
  const cwd = projectWith({ chat: CONVERT });
  scratchFile("out.jsonl", '{"mine":1}\n', cwd);
  expect((await cli(["run", "chat"], { cwd })).code).toBe(2);
  expect(readJsonl(join(cwd, "out.jsonl"))).toEqual([{ mine: 1 }]);
  const forced = await cli(["run", "--project", join(cwd, "tokenloom.json"), "chat", "--force"], {
    cwd: scratchFolder(),
  });
  expect(forced.code).toBe(0);
  expect(readJsonl(join(cwd, "out.jsonl"))[0].messages).toHaveLength(2);
});

test("with no name, the recipes are listed", async () => {
  const cwd = projectWith({ chat: CONVERT });
  expect((await cli(["run"], { cwd })).stdout).toBe("chat\tconvert\n");
  expect(await cliJson(["run"], { cwd })).toEqual({ chat: CONVERT });
});

test.each([
  [["constructor"], /no recipe "constructor".*chat, odd, typo/],
  [["odd"], /recipes\.odd.*no job "polish"/],
  [["typo"], /recipes\.typo.*no option "fold"/],
  [["chat", "--fold"], /unknown option '--fold'/],
  [["chat", "--project", "none.json"], /none\.json.*does not exist/],
])("run %j is refused with its cause", async (args, cause) => {
  const cwd = projectWith({ chat: CONVERT, odd: { job: "polish" }, typo: { ...CONVERT, fold: true } });
  const { code, stderr } = await cli(["run", ...args], { cwd });
  expect(stderr).toMatch(cause);
  expect([code, existsSync(join(cwd, "out.jsonl"))]).toEqual([2, false]);
});
