import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withoutSecrets } from "../../src/contracts/errors";
import { chatRows } from "../support/chat";
import { cli, cliJson } from "../support/cli";
import { jsonl, scratchFile, scratchFolder } from "../support/files";
import { listen, sendBytes } from "../support/hub";

const SECRET = /hunter2|s1gned/;

async function serve(rows) {
  const { url } = await listen((request, response) => sendBytes(request, response, jsonl(rows)));
  const shown = `${url}/rows.jsonl`;
  return { shown, secret: `${shown.replace("//", "//me:hunter2@")}?signature=s1gned` };
}

test.each([
  ["https://me:pw@example.org/a.jsonl?sig=1#top", "https://example.org/a.jsonl"],
  ["HTTPS://example.org?user=me@example.org&sig=1", "HTTPS://example.org"],
  ["https://me:p@w@example.org/a@v2.jsonl", "https://example.org/a@v2.jsonl"],
  ["https://me:p/w#1@example.org/a.jsonl", "https://example.org/a.jsonl"],
  ["ftp://me:pw@example.org/a.jsonl", "ftp://example.org/a.jsonl"],
  ["hf://datasets/owner/name@v2/part-?.jsonl", "hf://datasets/owner/name@v2/part-?.jsonl"],
  ["C://data/#1/part-?.jsonl", "C://data/#1/part-?.jsonl"],
])("%s is shown as %s", (source, shown) => {
  expect(withoutSecrets(source)).toBe(shown);
});

test("an error names a URL without its secrets", async () => {
  const { shown, secret } = await serve(chatRows(2));
  const { code, stderr } = await cli(["encode", secret, "--field", "absent"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`${shown}: There is no column`)]);
});

test("a warning and an overlap name an evaluation set without its secrets", async () => {
  const prompt = "Which river runs through the old town of Prague, and into which larger river does it flow at last?";
  const { shown, secret } = await serve([{ question: prompt }, { question: null }]);
  const data = scratchFile("train.jsonl", jsonl([{ prompt, completion: " The Vltava, into the Elbe." }]));
  const { stdout, stderr } = await cli(["check", data, "--against", secret, "--against-field", "question", "--json"]);
  expect(JSON.parse(stdout).counts.overlap).toBe(1);
  expect(stderr).toContain(`${shown}: No prompt could be read`);
  expect(stdout + stderr).not.toMatch(SECRET);
});

test.each([["stats"], ["stats --data_path"], ["tokenize"], ["train-tokenizer --vocab-size 300"]])(
  "parts of %s hold no secret, and merge though their links were signed apart",
  async (command) => {
    const { secret } = await serve(chatRows(6));
    const parts = scratchFolder();
    for (const index of [0, 1]) {
      const out = join(parts, `${index}`);
      await cliJson([...command.split(" "), `${secret}${index}`, "--shard", `${index}/2`, "--out", out]);
      expect(readFileSync(out, "latin1")).not.toMatch(SECRET);
    }
    expect((await cli(["merge", parts, "--out", join(scratchFolder(), "out")])).code).toBe(0);
  },
);

test("parts of two URLs with other rows are still refused", async () => {
  const parts = scratchFolder();
  for (const index of [0, 1]) {
    const { secret } = await serve(chatRows(6 + index));
    await cliJson(["stats", secret, "--shard", `${index}/2`, "--out", join(parts, `${index}`)]);
  }
  expect((await cli(["merge", parts])).stderr).toContain("differ in their data");
});
