import { appendFileSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { FrameWriter } from "../../src/io/frames";
import { readPart } from "../../src/worker/parts/part-file";
import { chatRows, manyChunks } from "../support/chat";
import { cli, cliJson } from "../support/cli";
import { jsonl, repository, scratchFile, scratchFolder } from "../support/files";

const stats = (data) => ["stats", data, "--no-template", "--max-length", 200];

async function writeParts(command, count, folder = scratchFolder()) {
  const paths = Array.from({ length: count }, (_, index) => join(folder, `part-${index}`));
  for (const [index, path] of paths.entries())
    await cliJson([...command, "--shard", `${index}/${count}`, "--out", path]);
  return paths;
}

test("parts of plain and compressed shards merge, in any order and with the data gone, to the bytes of one run", async () => {
  const data = scratchFolder();
  scratchFile("a.jsonl", manyChunks(7), data);
  scratchFile("b.jsonl.gz", gzipSync(manyChunks(9), { level: 0 }), data);
  scratchFile("c.jsonl", jsonl(chatRows(3)), data);
  const whole = await cli([...stats(data), "--json"]);
  const parts = await writeParts(stats(data), 4);
  rmSync(data, { recursive: true });
  expect((await cli(["merge", ...parts.reverse(), "--json"])).stdout).toBe(whole.stdout);
  expect(JSON.parse(whole.stdout).num_instances).toBe(16 * 998 + 3);
});

describe("with three parts of a small file", () => {
  const data = scratchFile("rows.jsonl", jsonl(chatRows(20)));
  let parts = [];
  beforeAll(async () => {
    parts = await writeParts(stats(data), 3);
  });
  const refusal = async (...paths) => {
    const { code, stderr } = await cli(["merge", ...paths]);
    expect(code).toBe(2);
    return stderr;
  };
  const lastPart = async (command) => {
    const path = join(scratchFolder(), "other");
    await cliJson([...command, "--shard", "2/3", "--out", path]);
    return path;
  };

  test("their folder merges to the job's own text", async () => {
    expect((await cli(["merge", join(parts[0], "..")])).stdout).toBe((await cli(stats(data))).stdout);
  });

  test("a missing, a repeated and a mismatched part are refused", async () => {
    expect(await refusal(parts[0], parts[2])).toContain("Parts are missing: 1/3.");
    expect(await refusal(...parts, parts[1])).toContain("Part 1/3 is given twice");
    expect(await refusal(parts[0], parts[1], await lastPart([...stats(data), "--overflow", "left"]))).toContain(
      "differ in their options",
    );
    expect(
      await refusal(parts[0], parts[1], await lastPart(stats(scratchFile("r.jsonl", jsonl(chatRows(21)))))),
    ).toContain("differ in their data");
  });

  test("a cut-off part, a flipped bit and a file that is no part are refused", async () => {
    const bytes = readFileSync(parts[0]);
    const flipped = Buffer.from(bytes);
    flipped[bytes.length - 200] ^= 1;
    expect(await refusal(scratchFile("p", bytes.subarray(0, -10)), parts[1], parts[2])).toContain("cut off");
    expect(await refusal(scratchFile("p", flipped), parts[1], parts[2])).toContain("checksum");
    expect(await refusal(data)).toContain("no whole part");
  });

  test("a finished part is not redone, and one of changed data is not taken for it", async () => {
    const copy = join(scratchFolder(), "rows.jsonl");
    copyFileSync(data, copy);
    const command = [...stats(copy), "--shard", "0/1", "--out", `${copy}.part`];
    expect([(await cliJson(command)).reused, (await cliJson(command)).reused]).toEqual([false, true]);
    appendFileSync(copy, jsonl(chatRows(1)));
    expect((await cli(command)).stderr).toContain("--force");
    expect(await cliJson([...command, "--force"])).toMatchObject({ reused: false, num_rows: 21 });
  });
});

test("an edit of equal length between two parts is noticed", async () => {
  const text = jsonl(chatRows(300));
  const data = scratchFile("rows.jsonl", text);
  const part = (index) => cliJson([...stats(data), "--shard", `${index}/2`, "--out", `${data}.${index}`]);
  await part(0);
  writeFileSync(data, text.replace("row-250", "row-999"));
  await part(1);
  expect((await cli(["merge", `${data}.0`, `${data}.1`])).stderr).toContain("changed between them");
});

test("merge writes to no path that a part names", async () => {
  const command = ["stats", "--data_path", scratchFile("rows.jsonl", jsonl(chatRows(5)))];
  const savePath = scratchFile("notes.txt", "mine");
  const [part] = await writeParts(command, 1);
  const writer = await FrameWriter.create(`${part}.edited`);
  for await (const frame of readPart(part))
    await writer.write(frame.options ? { ...frame, options: { ...frame.options, savePath } } : frame);
  await writer.close();
  expect(JSON.parse((await cli(["merge", `${part}.edited`])).stdout).num_instances).toBe(5);
  expect(readFileSync(savePath, "utf8")).toBe("mine");

  const { code, stderr } = await cli([...command, "--save_path", savePath, "--shard", "0/1", "--out", `${part}.2`]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("--save_path does not go with --shard")]);
});

test("a part of format 1 still merges", async () => {
  const report = await cliJson(["merge", join(repository, "test/stored/stats-part-v1")]);
  const stored = JSON.parse(readFileSync(join(repository, "test/stored/report-v1.json"), "utf8"));
  expect(report).toMatchObject(stored);
});

// Their rows were "the cat and the hat" and "the bat". The mix had "the bat" and "a rat" too, and dropped duplicates.
test.each([
  ["stats-v2.part", "report.json", { num_instances: 2 }],
  ["tokenize-v2.part", "ids.jsonl", { num_rows: 2, num_tokens: 9 }],
  ["train-tokenizer-v2.part", "tokenizer", { vocab_size: 264 }],
  ["mix-v1.part", "mix.jsonl", { num_rows: 3, total_tokens: 12, sources: [{}, { dropped: { duplicate: 1 } }] }],
])("the stored %s merges", async (name, out, expected) => {
  const part = join(repository, "test/stored", name);
  expect(await cliJson(["merge", part, "--out", join(scratchFolder(), out)])).toMatchObject(expected);
});
