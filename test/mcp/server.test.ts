// The SDK's own client, against the built CLI.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { jobs } from "../../src/contracts/jobs";
import { cliJson, cliPath } from "../support/cli";
import { jsonl, repository, scratchFile, scratchFolder } from "../support/files";

const client = new Client({ name: "test", version: "1" });
const cwd = scratchFolder();
const [chat, faulty] = ["chat", "faulty"].map((name) => join(repository, `samples/${name}.jsonl`));
const turns = (...contents) => ({
  messages: contents.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
});

beforeAll(() =>
  client.connect(
    new StdioClientTransport({ command: process.execPath, args: [cliPath, "mcp"], cwd, env: process.env }),
  ),
);
afterAll(() => client.close());

async function call(name, args, options) {
  const reply = await client.callTool({ name, arguments: args }, options);
  expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(20_000);
  expect(JSON.parse(reply.content[0].text)).toEqual(reply.structuredContent);
  expect(reply.isError).toBe("problem" in reply.structuredContent);
  return reply.structuredContent;
}

test("every job is a tool, and those that can write are marked", async () => {
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(jobs.map(({ name }) => name));
  const tool = Object.fromEntries(tools.map((each) => [each.name, each]));
  expect(["check", "render", "clean"].map((name) => tool[name].annotations.readOnlyHint)).toEqual([true, true, false]);
  expect(tool.stats.inputSchema.properties).toHaveProperty("maxLength");
});

test("stats gives the figures of --json, less the long tables, and says so", async () => {
  const whole = await cliJson(["stats", chat, "--max-length", "100"]);
  const report = await call("stats", { data: chat, maxLength: 100 });
  expect(report).toMatchObject({ total_tokens: whole.total_tokens, num_instances: whole.num_instances });
  expect(report.length_tables.trained).toBeUndefined();
  expect(report.shortened.longest_rows).toBe(whole.longest_rows.length);
  expect(report.more).toContain("with out");
});

test("render gives one row whole, and stops early on a dataset", async () => {
  const line = await cliJson(["render", chat, "--row", "54"]);
  expect((await call("render", { data: chat, row: 54 })).lines).toEqual([line]);
  expect(await call("render", { data: chat })).toMatchObject({
    stopped_early: true,
    more: expect.stringContaining("row"),
  });
  const long = scratchFile("long.jsonl", jsonl([turns('"語\n'.repeat(50_000), "Yes.")]));
  expect(Object.keys((await call("render", { data: long })).shortened)).toContain("lines[0].input_ids");
});

test("check lists a problem of each code, however many another has", async () => {
  const data = scratchFile("rows.jsonl", jsonl(Array(500).fill(turns("Again?", ""))) + readFileSync(faulty, "utf8"));
  const { counts, problems } = await call("check", { data });
  expect(Object.keys(counts).length).toBeGreaterThan(3);
  expect(new Set(problems.map(({ code }) => code))).toEqual(new Set(Object.keys(counts)));
});

test("nothing is replaced unless the call says so", async () => {
  const out = scratchFile("mine.jsonl", "mine", cwd);
  const refused = await call("convert", { data: chat, out: "mine.jsonl" });
  expect(refused.problem).toMatchObject({ code: "output-exists", action: { kind: "replace" } });
  expect((await call("stats", { dataPath: chat, savePath: out })).problem.code).toBe("bad-option");
  expect(readFileSync(out, "utf8")).toBe("mine");
  expect((await call("convert", { data: chat, out, force: true })).num_rows).toBe(120);
});

test("a bad option is named as the tool names it, and standard input stays the protocol's", async () => {
  expect((await call("stats", { data: chat, maxLength: -1 })).problem.message).toMatch(/^maxLength cannot be -1/);
  expect(await call("stats", { data: "-" })).toHaveProperty("problem");
});

test("a long job reports progress, and a cancel ends it and leaves nothing", async () => {
  const folder = scratchFolder();
  const data = scratchFile("many.jsonl", readFileSync(chat, "utf8").repeat(400));
  const cancel = new AbortController();
  const out = join(folder, "ids.jsonl");
  const onprogress = () => readdirSync(folder).length > 0 && cancel.abort();
  await expect(call("tokenize", { data, out }, { signal: cancel.signal, onprogress })).rejects.toThrow();
  await vi.waitFor(() => expect(readdirSync(folder)).toEqual([]), { timeout: 60_000 });
  expect(existsSync(out)).toBe(false);
  expect(await call("render", { data: chat, row: 1 })).toHaveProperty("lines");
});
