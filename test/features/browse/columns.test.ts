import { expect, test } from "vitest";
import { columnsJob } from "../../../src/contracts/columns";
import { runJob } from "../../../src/runner/run";
import { jsonl, scratchFile } from "../../support/files";

test("columns are listed with their inner places and a few short, distinct values", async () => {
  const rows = [
    { q: "One\ntwo", meta: null },
    { q: "One\ntwo", meta: { answers: ["Yes"] } },
    { q: "x".repeat(500), score: 3 },
  ];
  expect(await runJob(columnsJob, { data: scratchFile("rows.jsonl", jsonl(rows)) })).toEqual([
    { path: "q", isInner: false, kind: "string", examples: ["One two", `${"x".repeat(80)}…`] },
    { path: "meta", isInner: false, kind: "object", examples: ['{"answers":["Yes"]}'] },
    { path: "meta.answers", isInner: true, kind: "list", examples: ['["Yes"]'] },
    { path: "meta.answers[0]", isInner: true, kind: "string", examples: ["Yes"] },
    { path: "score", isInner: false, kind: "number", examples: ["3"] },
  ]);
});
