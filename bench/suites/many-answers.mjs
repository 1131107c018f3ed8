// Drawing a few pairs from many scored answers: how the cost grows, and that the release writes the same.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export default async function (bench) {
  const [data, out] = ["answers.jsonl", "drawn.jsonl"].map((name) => join(bench.scratch, name));
  const args = ["pairs", data, "--out", out, "--max-comparisons", "4", "--force", "--json"];
  const outcomeOf = ({ stdout }) => {
    const { dropped, dropped_rows, margins } = JSON.parse(stdout);
    return [readFileSync(out, "utf8"), dropped, dropped_rows, margins];
  };
  const rows = [];
  for (const layout of ["a row for each answer", "a list in each row"]) {
    for (const [numPrompts, numAnswers] of [
      [200, 64],
      [2000, 64],
      [200, 640],
      [1, 200],
      [1, 2000],
      [1, 20_000],
    ]) {
      const lines = Array.from({ length: numPrompts }, (_, number) => {
        const prompt = `Question ${number}?`;
        const answers = Array.from({ length: numAnswers }, (_, place) => `Answer ${place} to question ${number}.`);
        const scores = answers.map((_, place) => ((place * 7919 + number) % 1009) / 10);
        return layout === "a list in each row"
          ? [{ prompt, answers, scores }]
          : answers.map((answer, place) => ({ prompt, answer, score: scores[place] }));
      });
      writeFileSync(
        data,
        lines
          .flat()
          .map((row) => `${JSON.stringify(row)}\n`)
          .join(""),
      );
      const ours = await bench.time({ command: bench.cli(...args) });
      const written = outcomeOf(ours);
      // The release makes every pair, and refuses more than 1,000 answers.
      const released =
        numPrompts * numAnswers ** 2 < 1e6 ? await bench.time({ command: bench.released(...args) }) : undefined;
      if (released) assert.deepEqual(written, outcomeOf(released));
      const figures = [ours, released].flatMap((run) => [
        run?.seconds.toFixed(2) ?? "",
        run?.peakInMB.toFixed(0) ?? "",
      ]);
      rows.push([layout, numPrompts, numAnswers, ...figures]);
    }
  }
  bench.table(
    "Four pairs for each prompt",
    ["data", "prompts", "answers", "seconds", "peak MB", "released: seconds", "peak MB"],
    rows,
  );
}
