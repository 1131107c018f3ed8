import { appendFileSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { statsJob } from "../../../src/contracts/stats";
import { FrameReader, FrameWriter } from "../../../src/io/frames";
import { readEnvironment } from "../../../src/runner/environment";
import { runJob } from "../../../src/runner/run";
import { chatRows, manyChunks } from "../../support/chat";
import { jsonl, scratchFile, scratchFolder } from "../../support/files";

function dataset() {
  const data = scratchFile("rows.jsonl", manyChunks(7));
  const environment = { ...readEnvironment(), cacheFolder: scratchFolder() };
  const phases = [];
  const run = (options) =>
    runJob(
      statsJob,
      { data, noTemplate: true, ...options },
      { environment, onProgress: ({ phase }) => phases.push(phase) },
    );
  const cacheFile = () =>
    join(environment.cacheFolder, "tallies", readdirSync(join(environment.cacheFolder, "tallies"))[0]);
  return { data, run, phases, cacheFile };
}

/** Marks every cached tally, so that a report tells how many of them it took from the cache. */
async function markTallies(path) {
  const reader = await FrameReader.open(path);
  const frames = [];
  for await (const { value } of reader.all()) frames.push(value);
  await reader.close();
  const writer = await FrameWriter.create(path);
  for (const frame of frames) {
    if (frame.result) frame.result.value.tally.maskSources.cached = 1;
    await writer.write(frame);
  }
  await writer.close();
  return frames.length - 1;
}

test("after an append only the last chunk is tokenized again, and --no-cache reuses none", async () => {
  const { data, run, cacheFile } = dataset();
  await run();
  const numChunks = await markTallies(cacheFile());
  expect(numChunks).toBeGreaterThan(2);
  appendFileSync(data, jsonl(chatRows(5, 90_000)));
  const [appended, fresh] = [await run(), await run({ cache: false })];
  expect([appended.mask_sources, fresh.mask_sources]).toEqual([{ cached: numChunks - 1 }, {}]);
  expect({ ...appended, mask_sources: {}, length_basis: "content" }).toEqual(fresh);
});

test("a settled file is not read again, and an edit that keeps its size and time is still found", async () => {
  const { data, run, phases } = dataset();
  utimesSync(data, 1e9, 1e9);
  await sleep(2100);
  const first = await run();
  phases.length = 0;
  expect(await run()).toEqual(first);
  expect(phases).toEqual([]);

  const bytes = readFileSync(data);
  bytes.write("x9z7q1x9z7", bytes.indexOf("the loom w", bytes.length / 2));
  writeFileSync(data, bytes);
  utimesSync(data, 1e9, 1e9);
  const edited = await run();
  expect(edited).toEqual(await run({ cache: false }));
  expect(edited.total_tokens).not.toBe(first.total_tokens);
});

test("a file that changed within the clock's grain is read again", async () => {
  const { data, run, phases } = dataset();
  utimesSync(data, new Date(), new Date(Date.now() + 60_000));
  await run();
  phases.length = 0;
  await run();
  expect(phases).toContain("Counting tokens");
});

test("a damaged cache changes nothing", async () => {
  const { run, cacheFile } = dataset();
  const first = await run();
  const bytes = readFileSync(cacheFile());
  bytes[statSync(cacheFile()).size >> 1] ^= 0x10;
  writeFileSync(cacheFile(), bytes);
  expect(await run()).toEqual(first);
  writeFileSync(cacheFile(), "nonsense");
  expect(await run()).toEqual(first);
});
