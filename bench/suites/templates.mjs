// Templated statistics with masks, beside apply_chat_template under datasets.map on as many processes as we use cores.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { join } from "node:path";

const totalOf = ({ count, mean }) => Math.round(count * mean);

export default async function (bench) {
  const data = bench.corpus("chat");
  const cores = String(availableParallelism());
  const marked = join(import.meta.dirname, "../peers/marked-chatml.jinja");
  const cases = [
    ["Qwen 3's template (we derive a mask, transformers makes none)", "qwen3"],
    ["Llama 3's template (we derive a mask, transformers makes none)", "llama3_1"],
    ["ChatML with generation blocks (both make a mask)", "qwen3", marked],
  ];
  for (const [title, name, template] of cases) {
    const tokenizer = bench.tokenizer(name);
    const flags = [
      "--tokenizer",
      tokenizer,
      "--workers",
      cores,
      "--no-cache",
      "--json",
      ...(template ? ["--template", template] : []),
    ];
    const [ours, theirs] = await bench.compare(`Templated statistics: ${title}`, [
      { name: "tokenloom stats", command: bench.cli("stats", data, ...flags), runs: 3 },
      {
        name: `apply_chat_template, batched, under datasets.map with num_proc=${cores}`,
        command: bench.peer("templated_lengths.py", [data, tokenizer, cores, ...(template ? [template] : [])]),
      },
    ]);
    const [report, expected] = [JSON.parse(ours.stdout), JSON.parse(theirs.stdout)];
    assert.equal(totalOf(report.templated_lengths_summary), expected.tokens);
    if (template) assert.equal(totalOf(report.trained_lengths_summary), expected.trained);
  }
}
