// The same awkward rows go through every job and every view's job.
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { checkJob, cleanJob } from "../../src/contracts/check";
import { convertJob } from "../../src/contracts/datasets";
import { encodeJob } from "../../src/contracts/encode";
import { collateJob, pairsJob } from "../../src/contracts/pairs";
import { compareJob, prepareJob, tokenizeJob, trainTokenizerJob } from "../../src/contracts/prepare";
import { countLinesJob, previewJob } from "../../src/contracts/preview";
import { renderJob } from "../../src/contracts/render";
import { rowsJob, selectRowsJob } from "../../src/contracts/rows";
import { statsJob } from "../../src/contracts/stats";
import { WarmProcess } from "../../src/runner/warm";
import { parseJsonl, readJsonl, scratchFile, scratchFolder } from "../support/files";

const warm = new WarmProcess();
afterAll(() => warm.dispose());

const template = scratchFile(
  "refusing.jinja",
  `{% for turn in messages %}{% if turn.content == "refuse" %}{{ raise_exception("No.") }}{% endif -%}
<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor -%}
{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}`,
);
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const ALPACA = { instruction: "Add two and two.", output: "Four." };
const BROKEN = '{"cut": "off';

/** Each row has the code that every job must give it. */
const CASES = {
  chat: [
    [{ messages: [user("What is a loom?"), assistant("A frame for weaving.")] }],
    [{ Messages: [user("And a weft?"), assistant("The thread across.")] }, "row-mended"],
    [ALPACA, "invalid-row"],
    [BROKEN, "invalid-json"],
    [{ messages: [user("Half \ud800 of it?"), assistant("Yes, half.")] }, "lone-surrogate"],
    [{ messages: [user("refuse"), assistant("Never.")] }, "template-error"],
    [{ messages: [user("One?"), assistant("One."), user("Two?"), assistant("Two, at last.")] }],
  ],
  pairs: [
    [{ prompt: [user("Which?")], chosen: [assistant("The longer of the two answers.")], rejected: [assistant("No.")] }],
    [
      { prompt: [user("Why?")], Chosen: [assistant("So.")], rejected: [assistant("For no reason at all.")] },
      "row-mended",
    ],
    [ALPACA, "invalid-row"],
    [BROKEN, "invalid-json"],
    [
      { prompt: [user("Half \ud800?")], chosen: [assistant("Yes.")], rejected: [assistant("Not so.")] },
      "lone-surrogate",
    ],
    [{ prompt: [user("How?")], chosen: [assistant("Thus.")], rejected: [assistant("refuse")] }, "template-error"],
    [{ prompt: [user("When?")], chosen: [assistant("Now.")], rejected: [assistant("Later on.")] }],
  ],
  text: [
    [{ text: "A plain document." }],
    [{ Text: "A key in another case." }, "row-mended"],
    [{ text: 5 }, "invalid-row"],
    [BROKEN, "invalid-json"],
    [{ text: "a\ud800b" }, "lone-surrogate"],
    [{ text: "Another plain document." }],
  ],
};
const SKIPPED = ["invalid-row", "invalid-json"];
const CODES = [...SKIPPED, "row-mended", "lone-surrogate", "template-error"];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const figuresOf = (sides) => ({
  lengths: sides.map(({ length }) => length),
  trained: sum(sides.map(({ numTrained }) => numTrained)),
});

describe.each(Object.entries(CASES))("%s rows", (kind, rows) => {
  const lines = rows.map(([row]) => (typeof row === "string" ? row : JSON.stringify(row)));
  const data = scratchFile("rows.jsonl", `${lines.join("\n")}\n`);
  const out = (name) => join(scratchFolder(), name);
  const codes = rows.map(([, code]) => code);
  const withoutTemplate = codes.map((code) => (code === "template-error" ? undefined : code));
  const numSkipped = codes.filter((code) => SKIPPED.includes(code)).length;
  const codesIn = ({ problems }) =>
    rows.map((_, index) => problems.find(({ at, code }) => at.row === index + 1 && CODES.includes(code))?.code);

  /** Each row's lengths and its trained tokens, from the ids and masks that `render` prints. */
  async function rendered() {
    let text = "";
    const result = await warm.run(
      renderJob,
      { data, template },
      {
        onLines: (more) => {
          text += more;
        },
      },
    );
    const figures = rows.map((_, index) => {
      const sides = parseJsonl(text).filter(({ row }) => row === index + 1);
      const lengths = sides.map(({ input_ids }) => input_ids.length);
      return sides.length > 0
        ? { lengths, trained: sum(sides.flatMap(({ assistant_mask }) => assistant_mask)) }
        : undefined;
    });
    return { result, figures, used: figures.filter(Boolean) };
  }

  test("jobs that render give the same problems, lengths and trained tokens", async () => {
    const { result, figures, used } = await rendered();
    expect(codesIn(result)).toEqual(codes);
    expect(figures.map(Boolean)).toEqual(codes.map((code) => ![...SKIPPED, "template-error"].includes(code)));
    const totals = [sum(used.flatMap(({ lengths }) => lengths)), sum(used.map(({ trained }) => trained))];

    const stats = await warm.run(statsJob, { data, template });
    expect([codesIn(stats), stats.num_skipped, stats.total_tokens, stats.total_trained_tokens]).toEqual([
      codes,
      numSkipped,
      ...totals,
    ]);
    const check = await warm.run(checkJob, { data, template });
    expect([codesIn(check), check.num_skipped]).toEqual([codes, numSkipped]);
    const clean = await warm.run(cleanJob, { data, template, out: out("clean.jsonl"), drop: ["template-error"] });
    expect(readJsonl(clean.out)).toHaveLength(used.length);
    if (kind === "pairs") return;
    const tokenized = await warm.run(tokenizeJob, { data, template, out: out("ids.jsonl") });
    expect([codesIn(tokenized), tokenized.num_tokens, tokenized.num_trained_tokens]).toEqual([codes, ...totals]);
  });

  test("jobs with no template skip the same rows and give the same warnings", async () => {
    const runs = [
      [statsJob, { noTemplate: true }],
      [compareJob, { tokenizers: [join(import.meta.dirname, "../core/tokenizer/fixtures/byte-level.json")] }],
      [trainTokenizerJob, { out: out("tokenizer"), vocabSize: 300 }],
      ...(kind === "text"
        ? [[encodeJob], [prepareJob, { out: out("prepared"), vocabSize: 300 }]]
        : [[convertJob, { out: out("converted.jsonl") }]]),
      ...(kind === "pairs"
        ? [
            [pairsJob, { out: out("pairs.jsonl") }],
            [collateJob, { padding: "none" }],
          ]
        : []),
    ];
    for (const [job, options] of runs) {
      const result = await warm.run(job, { data, ...options });
      expect([job.name, codesIn(result), result.num_skipped ?? numSkipped]).toEqual([
        job.name,
        withoutTemplate,
        numSkipped,
      ]);
    }
  });

  test("inline counts, the preview and the row browser show what the jobs count", async () => {
    const { figures, result } = await rendered();
    const { counts } = await warm.run(countLinesJob, { lines, template, rowsOf: data });
    const { status } = await warm.run(rowsJob, { data });
    for (const [index, expected] of figures.entries()) {
      const preview = await warm.run(previewJob, { row: lines[index], template, rowsOf: data });
      const { detail } = await warm.run(rowsJob, { data, template, countTokens: true, row: index + 1 });
      const count = counts[index];
      expect(detail.problem?.code).toBe(codes[index]);
      if (!expected) {
        expect([count.problem?.code, preview.problem?.code, detail.lengths.sequence]).toEqual([
          codes[index],
          codes[index],
          undefined,
        ]);
        continue;
      }
      expect(figuresOf(count.sides)).toEqual(expected);
      expect({
        lengths: preview.sequences.map(({ ids }) => ids.length),
        trained: sum(preview.sequences.flatMap(({ trained }) => trained.map(({ start, end }) => end - start))),
      }).toEqual(expected);
      expect(preview.notes).toEqual(
        result.problems.filter(({ at }) => at.row === index + 1).map(({ message }) => message),
      );
      const { sequence, shorter_sequence = [], trained } = detail.lengths;
      expect([[...sequence, ...shorter_sequence], trained]).toEqual([
        expected.lengths.toSorted((a, b) => b - a),
        [expected.trained],
      ]);
    }
    const query = { search: "", measure: "sequence", min: 1, order: "file" };
    const selection = await warm.run(selectRowsJob, { data, template, key: status.key, query });
    expect(selection.numRows).toBe(figures.filter(Boolean).length);
  });
});
