import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pairsPreviewJob, pairsReviewJob } from "../../../src/contracts/pairs";
import { jsonl, repository, scratchFolder } from "../../support/files";
import { assistant, build, dataFile, pair, serve, user, warm, webgpt } from "./support";

const rows = [
  webgpt("1", "long", "b", 1),
  webgpt("2", "a", "long", 0.5),
  webgpt("3", "a", "b", 1),
  webgpt("4", "a", "b", 0),
];

function reviewOf(data, filter = { kind: "all" }) {
  return (step = {}) => warm.run(pairsReviewJob, { build: { data, out: `${data}.out` }, filter, ...step });
}

async function decideAll(data, decisions) {
  const review = reviewOf(data);
  let page = await review();
  for (const decision of decisions)
    page = await review({ index: page.index + 1, decide: { id: page.pair.id, decision } });
  return page;
}

test("decisions are saved beside the data, and apply to a rebuild of other rows in another form", async () => {
  const data = dataFile(rows);
  expect(await decideAll(data, ["swap", "drop", "keep"])).toMatchObject({ total: 3, numDecided: 3 });
  expect(existsSync(`${data}.review`)).toBe(true);

  writeFileSync(data, jsonl([webgpt("new", "a", "b", 1), rows[1], rows[0]]));
  const { report, triples } = await build(data, { form: "conversational" });
  expect(triples[1]).toEqual([[user("1")], [assistant("b")], [assistant("long")]]);
  expect(report).toMatchObject({
    dropped: { review: 1 },
    review: { num_kept: 0, num_swapped: 1, num_dropped: 1, num_unmatched: 1 },
    length_bias: { num_chosen_longer: 0, num_rejected_longer: 1 },
  });
  expect((await build(data, { review: false })).report.num_pairs).toBe(3);
});

test("a review goes on at the first pair with no decision", async () => {
  const data = dataFile(rows);
  await decideAll(data, ["keep", "drop"]);
  expect(await reviewOf(data)()).toMatchObject({ index: 2, pair: { prompt: "3", at: { line: 3 } } });
});

test("a decision changes neither the pairs that are drawn nor the prompts that are held out", async () => {
  const data = dataFile(Array.from({ length: 40 }, (_, n) => pair(`q${n % 8}`, `a${n}`, "b")));
  const options = { maxComparisons: 1, validationShare: 0.5 };
  const before = await build(data, options);
  const step = { build: { data, out: before.out, ...options }, filter: { kind: "all" } };
  const { pair: first } = await warm.run(pairsReviewJob, step);
  await warm.run(pairsReviewJob, { ...step, index: 0, decide: { id: first.id, decision: "drop" } });
  const after = await build(data, options);
  expect(after.report.num_pairs).toBe(7);
  expect(after.lines).toEqual(before.lines.filter(({ chosen }) => chosen !== first.chosen));
});

test.each([
  [{ kind: "chosen-longer" }, "1"],
  [{ kind: "rejected-longer" }, "2"],
  [{ kind: "same-length" }, "3"],
  [{ kind: "margin", from: 1, to: 1 }, "2"],
  [{ kind: "dropped", reason: "tie" }, "4"],
])("%j leads to the pair that it counts", async (filter, prompt) => {
  expect(await reviewOf(dataFile(rows), filter)()).toMatchObject({ total: 1, pair: { prompt } });
});

test("the preview names the source and shows its first pairs, or else gives the columns", async () => {
  const preview = await warm.run(pairsPreviewJob, { data: dataFile(rows.toReversed()) });
  expect(preview).toMatchObject({
    source: "webgpt",
    pairs: [{ prompt: "3" }, { prompt: "2" }, { prompt: "1", chosen: "long" }],
  });
  const unknown = await warm.run(pairsPreviewJob, { data: dataFile([{ x: "a", y: "b" }]) });
  expect(unknown).toMatchObject({ columns: ["x", "y"], problem: { code: "unknown-shape" } });
});

test("stored decisions and a stored journal still apply", async () => {
  const folder = scratchFolder();
  cpSync(join(repository, "test/stored/pairs-v1.review"), join(folder, "data.jsonl.review"));
  cpSync(join(repository, "test/stored/pairs-v1.generations"), join(folder, "pairs.jsonl.generations"));
  writeFileSync(join(folder, "data.jsonl"), jsonl([{ prompt: "Name a colour.", completion: "Red." }]));
  const server = await serve((_, response) => response.writeHead(404).end());
  const { lines } = await build(join(folder, "data.jsonl"), {
    out: join(folder, "pairs.jsonl"),
    server,
    model: "smollm2",
  });
  expect(lines).toMatchObject([{ rejected: "Red.", synthetic: true, model: "smollm2" }]);
});
