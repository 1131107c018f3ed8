import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { openDataset } from "../../src/core/datasets/open";
import { readChunk } from "../../src/core/datasets/read-chunk";
import { hubSources } from "../../src/remote/hub-dataset";
import { cli, cliJson } from "../support/cli";
import { jsonl } from "../support/files";
import { listen, sendBytes, startHub } from "../support/hub";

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
  const control = {
    signal: new AbortController().signal,
    progress() {},
    warn: (problem) => warnings.push(problem.code),
  };
  const sources = (options) => hubSources({ data, ...options }, { endpoint: hub.server.url, offline: false }, control);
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

test("requests go through the proxy that the environment names", async () => {
  const server = await listen((request, response) => sendBytes(request, response, rows(5)));
  const tunnels = [];
  const proxy = (await listen()).on("connect", (request, client) => {
    tunnels.push(request.url);
    const upstream = connect(server.address().port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const socket of [client, upstream]) socket.on("error", () => {});
    client.pipe(upstream).pipe(client);
  });
  const env = { http_proxy: proxy.url, HTTP_PROXY: proxy.url, no_proxy: "", NO_PROXY: "" };
  expect((await cliJson(["stats", `${server.url}/rows.jsonl`], { env })).num_instances).toBe(5);
  expect(tunnels).toContain(server.url.slice("http://".length));
});
