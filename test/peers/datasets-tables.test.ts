import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readAll, served } from "../core/datasets/support";
import { cliJson } from "../support/cli";
import { scratchFile, scratchFolder } from "../support/files";
import { askPeer } from "./support";

const ask = (request) => askPeer(join(import.meta.dirname, "datasets/tables.py"), request, "tables");

async function writtenTables(count) {
  const folder = scratchFolder();
  return { folder, expected: await ask({ action: "write", folder, count }) };
}

let small: ReturnType<typeof writtenTables> | undefined;
async function smallTables() {
  small ??= writtenTables(20);
  return (await small).folder;
}

test("what pyarrow, Polars, DuckDB and pandas write gives pyarrow's values", async () => {
  const { folder, expected } = await writtenTables(3000);
  expect(Object.keys(expected)).toHaveLength(14);
  for (const [name, lines] of Object.entries(expected)) {
    const { texts } = await readAll(join(folder, name));
    const row = lines.findIndex((line, index) => line !== texts[index]);
    expect.soft([name, texts.length, texts[row]]).toEqual([name, lines.length, lines[row]]);
  }
});

test("convert keeps every type and value from Parquet and Arrow to Parquet", async () => {
  const folder = await smallTables();
  const names = [
    "pyarrow.parquet",
    "int96.parquet",
    "duckdb.parquet",
    "layouts.parquet",
    "pyarrow.feather",
    "layouts.arrow",
  ];
  const pairs = names.map((name) => [join(folder, name), join(scratchFolder(), "out.parquet")]);
  for (const [source, out] of pairs) await cliJson(["convert", source, "--to", "same", "--out", out]);
  expect(await ask({ action: "differences", pairs })).toEqual(names.map(() => []));
});

const NUM_FLIPS = Number(process.env.TOKENLOOM_FLIPS ?? 300);

/** The files with one changed byte from which we read other rows, with no error. */
async function acceptedFlips(name, bytes) {
  const rowsOf = ({ texts, problems }) => `${texts.join("\n")} ${problems.length}`;
  const original = rowsOf(await readAll(served(bytes)));
  const folder = scratchFolder();
  const flip = fc.noBias(
    fc.tuple(
      fc.nat(bytes.length - 1),
      fc.oneof(fc.constantFrom(1, 2, 4, 8, 16, 32, 64, 128), fc.integer({ min: 1, max: 255 })),
    ),
  );
  const accepted = [];
  let numRefused = 0;
  for (const [at, mask] of fc.sample(flip, { numRuns: NUM_FLIPS, seed: 1 })) {
    const damaged = Buffer.from(bytes).fill(bytes[at] ^ mask, at, at + 1);
    const reading = await readAll({ ...served(damaged), name }).catch((error) => {
      if (!error.problem) throw error;
      numRefused++;
    });
    if (reading && rowsOf(reading) !== original) accepted.push(scratchFile(`${at}-${mask}-${name}`, damaged, folder));
  }
  expect(numRefused, name).toBeGreaterThan(NUM_FLIPS / 10);
  expect(process.resourceUsage().maxRSS, "peak memory in kB").toBeLessThan(500_000);
  return accepted;
}

test.each([
  ["gzip", "gzip", []],
  ["zstd", "zstd", []],
  ["zstd with no checksum", "zstd", ["--no-check"]],
])("no flip in %s gives other rows where its own tool refuses it", async (_, tool, flags) => {
  const rows = readFileSync(join(import.meta.dirname, "../../samples/chat.jsonl")).subarray(0, 20_000);
  const archive = execFileSync(tool, ["-c", ...flags], { input: rows.subarray(0, rows.lastIndexOf("\n") + 1) });
  const accepted = await acceptedFlips(
    `rows.jsonl.${tool === "gzip" ? "gz" : "zst"}`,
    Buffer.concat([archive, archive]),
  );
  expect(accepted.filter((path) => spawnSync(tool, ["-t", path]).status !== 0)).toEqual([]);
});

test("no flip in Parquet or Arrow gives other rows where pyarrow's full validation refuses it", async () => {
  const folder = await smallTables();
  const paths = [];
  for (const name of [
    ...["pyarrow.parquet", "plain.parquet", "int96.parquet", "duckdb-v2.parquet"],
    ...["pyarrow.arrows", "pyarrow.feather", "polars.arrow", "layouts.arrow"],
  ])
    paths.push(...(await acceptedFlips(name, readFileSync(join(folder, name)))));
  const isRefused = await ask({ action: "refused", paths });
  expect(paths.filter((_, index) => isRefused[index])).toEqual([]);
});
