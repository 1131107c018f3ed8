import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { openDataset } from "../../src/core/datasets/open";
import { readChunk } from "../../src/core/datasets/read-chunk";
import { remoteSources } from "../../src/remote/sources";
import { cli, cliJson } from "../support/cli";
import { jsonl } from "../support/files";
import { callerWith, listen, sendBytes, startHub } from "../support/hub";

const textsOf = (count) =>
  Array.from({ length: count }, (_, index) => `row ${index} ${Math.sin(index)}`.padEnd(200, "."));
const rows = (count) => jsonl(textsOf(count).map((text) => ({ text })));
const parquet = (count) =>
  Buffer.from(
    parquetWriteBuffer({
      columnData: [{ name: "text", data: textsOf(count), type: "STRING" }],
      rowGroupSize: 2000,
      codec: "UNCOMPRESSED",
    }),
  );
const data = "hf://datasets/acme/set";

async function open(repository) {
  const hub = await startHub({ "datasets/acme/set": repository });
  const warnings = [];
  const caller = callerWith(hub.env, { warn: (problem) => warnings.push(problem.code) });
  const sources = (options) => remoteSources({ data, ...options }, caller);
  const names = async (options) => (await sources(options)).map(({ name }) => name.slice(data.length + 1));
  return { hub, sources, names, warnings };
}

test("the card's configs choose the files, through every page of the listing", async () => {
  const card = `---
configs:
- config_name: small
  data_files: "small/*.jsonl"
- config_name: large
  default: true
  data_files:
  - {split: train, path: ["large/train-*"]}
  - {split: test, path: large/held out.jsonl}
- config_name: 2024
  data_dir: year
---`;
  const paths = [
    "small/a.jsonl",
    "large/held out.jsonl",
    "year/train.csv",
    "year/dev.csv",
    ...[10, 2, 1, 3].map((n) => `large/train-${n}.jsonl`),
  ];
  const { names } = await open({
    files: { "README.md": card, ...Object.fromEntries(paths.map((path) => [path, "x"])) },
  });
  expect(await names()).toEqual([1, 2, 3, 10].map((n) => `large/train-${n}.jsonl`));
  expect(await names({ split: "test" })).toEqual(["large/held out.jsonl"]);
  expect(await names({ config: "small" })).toEqual(["small/a.jsonl"]);
  expect(await names({ config: "2024", split: "validation" })).toEqual(["year/dev.csv"]);
  expect(await names({ data: `${data}/year/*.csv` })).toEqual(["year/dev.csv", "year/train.csv"]);
  await expect(names({ config: "huge" })).rejects.toMatchObject({
    problem: { fix: expect.stringContaining("small, large, 2024") },
  });
  await expect(names({ split: "dev" })).rejects.toMatchObject({
    problem: { fix: expect.stringContaining("train, test") },
  });
});

test("with no card, file names tell the splits", async () => {
  const files = {
    "data/train-00000-of-00001.parquet": "x",
    "data/test-00000-of-00001.parquet": "x",
    "dataset_infos.json": "{}",
  };
  const { names } = await open({ files });
  expect(await names()).toEqual(["data/train-00000-of-00001.parquet"]);
  expect(await names({ split: "test" })).toEqual(["data/test-00000-of-00001.parquet"]);
});

test("a loading script is read from the Parquet branch, and a partial conversion never passes for the whole", async () => {
  const converted = { "default/test/0000.parquet": "x", "default/partial-train/0000.parquet": "x" };
  const { names, warnings } = await open({
    files: { "set.py": "", "meta.json": "{}" },
    branches: { "refs/convert/parquet": converted },
  });
  expect(await names({ split: "test" })).toEqual(["default/test/0000.parquet"]);
  const { problem } = await names().catch((error) => error);
  expect(problem.code).toBe("partial-dataset");
  expect(await names({ data: /hf:\S+/.exec(problem.fix)[0] })).toEqual(["default/partial-train/0000.parquet"]);
  expect(warnings).toEqual(["partial-dataset"]);
});

test("a slice of Parquet downloads little more than itself, and asks the Hub for the file once", async () => {
  const file = parquet(100_000);
  const { hub, sources } = await open({ files: { "train.parquet": file } });
  const texts = [];
  for await (const chunk of (await openDataset(await sources())).chunks({ rows: { start: 50_000, end: 52_000 } })) {
    const block = await readChunk(chunk);
    for (let index = 0; index < block.numRows; index++) texts.push(block.row(index).value.text);
  }
  expect(texts).toEqual(expect.arrayContaining([textsOf(50_001).at(-1), textsOf(52_000).at(-1)]));
  expect(hub.bytesSent).toBeLessThan(file.length / 8);
  expect(hub.requests.filter(({ url }) => url.endsWith("train.parquet"))).toHaveLength(1);
});

test("statistics stream private shards through rate limits, server errors and dropped connections", async () => {
  const hub = await startHub({
    "datasets/acme/set": {
      private: true,
      files: { "train-1.jsonl": rows(300), "train-2.jsonl.gz": gzipSync(rows(200)) },
    },
  });
  expect((await cli(["stats", data], { env: hub.env })).stderr).toMatch(/private or gated.*HF_TOKEN/);
  hub.faults.push(
    { status: 429, headers: { ratelimit: '"api";r=0;t=0' } },
    { status: 503, headers: { "retry-after": "0" } },
  );
  hub.dropAfter = 40_000;
  const report = await cliJson(["stats", data], { env: { ...hub.env, HF_TOKEN: "hf_good" } });
  expect([report.num_instances, report.num_skipped, hub.faults.length]).toEqual([500, 0, 0]);
  expect(hub.storageRequests.some(({ headers }) => headers.range.startsWith("bytes=40000-"))).toBe(true);
});

test.each([
  ["JSONL", rows(50), true],
  ["JSONL", rows(50), false],
  ["Parquet", parquet(50), true],
  ["Parquet", parquet(50), false],
])("a plain URL serves %s, with ranges or without", async (_, content, ranges) => {
  const server = await listen((request, response) => sendBytes(request, response, content, { ranges }));
  const report = await cliJson(["stats", `${server.url}/rows?signature=secret`]);
  expect(report.num_instances).toBe(50);
  expect(JSON.stringify(report)).not.toContain("secret");
});

test("a card's patterns are read as datasets reads them, and a file that it lists must exist", async () => {
  const card = `---
configs:
- {config_name: law, data_files: "Law (US)/train-*"}
- {config_name: rest, data_files: "[!t]*.jsonl"}
- {config_name: short, data_files: [train.jsonl, gone.jsonl]}
---`;
  const files = { "README.md": card, "Law (US)/train-0.jsonl": "x", "train.jsonl": "x", "dev.jsonl": "x" };
  const { names } = await open({ files });
  expect(await names({ config: "law" })).toEqual(["Law (US)/train-0.jsonl"]);
  expect(await names({ config: "rest" })).toEqual(["dev.jsonl"]);
  await expect(names({ config: "short" })).rejects.toThrow("lists gone.jsonl");
  expect(await names({ data: `${data}/{dev,train}.jsonl` })).toEqual(["dev.jsonl", "train.jsonl"]);
  expect(await names({ data: `${data}/Law (US)` })).toEqual(["Law (US)/train-0.jsonl"]);
});

test("the address of a dataset's page, folder, file or viewer is that dataset, on the endpoint in use", async () => {
  const files = { "train.jsonl": "x", "test.jsonl": "x", "more rows/a.jsonl": "x" };
  const { hub, names } = await open({ files, branches: { "refs/pr/1": { "new.jsonl": "x" } } });
  const page = "https://huggingface.co/datasets/acme/set";
  for (const [address, name] of [
    [page, "train.jsonl"],
    ["https://hf.co/datasets/acme/set/?library=datasets#usage", "train.jsonl"],
    [`${hub.server.url}/datasets/acme/set/tree/main`, "train.jsonl"],
    [`${page}/tree/main/more%20rows`, "more rows/a.jsonl"],
    [`${page}/blob/main/test.jsonl`, "test.jsonl"],
    [`${page}/viewer/default/test?row=3`, "test.jsonl"],
    [`${page}/tree/refs%2Fpr%2F1`, "new.jsonl"],
  ]) {
    expect(await names({ data: address }), address).toEqual([name]);
  }
  await expect(names({ data: "https://huggingface.co/acme/model" })).rejects.toThrow("a model's page");
});

test.each([
  ["an invalid token", 401, undefined, "Invalid credentials in Authorization header", "bad-token"],
  ["an expired token", 401, undefined, 'User Access Token "laptop" is expired', "bad-token"],
  ["an egress limit", 403, "EgressLimitReached", "Egress limit reached", "hub-refused"],
  ["a disabled repository", 403, undefined, "Access to this resource is disabled.", "hub-refused"],
  ["a missing repository", 404, "RepoNotFound", "Repository not found", "not-on-hub"],
])("the Hub's own words for %s are quoted", async (_, status, errorCode, said, code) => {
  const hub = await startHub({});
  const headers = { "x-error-message": said, ...(errorCode && { "x-error-code": errorCode }) };
  for (const address of [data, `${hub.server.url}/datasets/acme/set/resolve/main/train.jsonl`]) {
    hub.faults.push({ status, headers });
    const { problem } = await remoteSources({ data: address }, callerWith({ ...hub.env, HF_TOKEN: "hf_old" })).catch(
      (error) => error,
    );
    expect(problem).toMatchObject({ code, message: expect.stringContaining(said) });
    expect(problem.message.includes("no such dataset")).toBe(code === "not-on-hub");
  }
});

test("HF_HUB_DISABLE_IMPLICIT_TOKEN keeps the token at home, and a refusal says so", async () => {
  const hub = await startHub({ "datasets/acme/set": { private: true, files: { "train.jsonl": "x" } } });
  const caller = callerWith({ ...hub.env, HF_TOKEN: "hf_good", HF_HUB_DISABLE_IMPLICIT_TOKEN: "1" });
  const { problem } = await remoteSources({ data }, caller).catch((error) => error);
  expect(problem.fix).toContain("HF_HUB_DISABLE_IMPLICIT_TOKEN");
  expect(hub.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});
