import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { collateJob, pairsJob } from "../../../src/contracts/pairs";
import { WarmProcess } from "../../../src/runner/warm";
import { jsonl, parseJsonl, readJsonl, scratchFile, scratchFolder } from "../../support/files";

/** One process for a whole test file, since starting one takes longer than most of these builds. */
export const warm = new WarmProcess();
afterAll(() => warm.dispose());

const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);

export const dataFile = (rows) => scratchFile("data.jsonl", typeof rows === "string" ? rows : jsonl(rows));

/** Builds from rows or from DATA, and checks that the report accounts for everything. */
export async function build(rows, options = {}) {
  const data = Array.isArray(rows) ? dataFile(rows) : rows;
  const { out = join(scratchFolder(), "pairs.jsonl") } = options;
  const report = await warm.run(pairsJob, { data, out, ...options });
  expect(report.num_rows_used + sum(report.dropped_rows)).toBe(report.num_rows);
  expect(report.num_pairs + sum(report.dropped)).toBe(report.num_comparisons);
  expect(sum(report.outputs.map(({ num_pairs }) => num_pairs))).toBe(report.num_pairs);
  const lines = out.endsWith(".jsonl") ? readJsonl(out) : [];
  return { report, lines, out, data, triples: lines.map(({ prompt, chosen, rejected }) => [prompt, chosen, rejected]) };
}

export async function collateWith(options) {
  const [pieces, warnings] = [[], []];
  const listeners = { onLines: (lines) => void pieces.push(lines), onWarning: (problem) => warnings.push(problem) };
  const result = await warm.run(collateJob, options, listeners);
  return { result, warnings, batches: parseJsonl(pieces.join("")) };
}

export const failureOf = (rows, options) =>
  build(rows, options).then(
    () => expect.unreachable(),
    (error) => error.problem ?? error,
  );

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const pair = (prompt, chosen, rejected) => ({ prompt, chosen, rejected });

/** A row of the Hub's form of WebGPT. */
export const webgpt = (question, answer_0, answer_1, score_0) => ({
  question: { dataset: "eli5", id: "1", full_text: question },
  quotes_0: { title: [], extract: [] },
  answer_0,
  score_0,
  answer_1,
  score_1: -score_0,
});

export const summary = (info, texts, more = {}) => ({
  info,
  summaries: texts.map((text) => ({ text, policy: "ref", note: null })),
  choice: 0,
  split: "train",
  extra: {},
  ...more,
});

/** A server on loopback until the test ends. `handle` gets each request with its parsed body. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    await handle(
      { url: request.url, method: request.method, headers: request.headers, body: text && JSON.parse(text) },
      response,
    );
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
