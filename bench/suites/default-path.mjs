// What a right-click runs: the template and the mask, beside the last release and the fastest peer.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { RELEASED_COMMIT } from "../../scripts/released.mjs";

const TOTALS = ["total_tokens", "total_trained_tokens", "length_tables"];

export default async function (bench) {
  const cores = String(availableParallelism());
  const both = (job, args) => [
    { name: `tokenloom ${job}`, command: bench.cli(job, ...args), runs: 3, exitCodes: [0, 1] },
    { name: `the same at ${RELEASED_COMMIT}`, command: bench.released(job, ...args), runs: 3, exitCodes: [0, 1] },
  ];
  for (const [title, name] of [
    ["Qwen 3", "qwen3"],
    ["Llama 3.1", "llama3_1"],
  ]) {
    const tokenizer = bench.tokenizer(name);
    for (const corpus of name === "qwen3" ? ["chat", "short", "tools"] : ["chat", "short"]) {
      const data = bench.corpus(corpus);
      const args = [data, "--tokenizer", tokenizer, "--no-cache", "--json"];
      const peer = bench.peer("templated_jinja.py", [data, tokenizer, cores]);
      const results = await bench.compare(`Statistics with template and mask: ${title}, ${corpus}`, [
        ...both("stats", args),
        { name: "jinja2 + gigatoken + orjson, lengths only", command: peer },
      ]);
      const [ours, released, theirs] = results.map(({ stdout }) => JSON.parse(stdout));
      assert.equal(ours.total_tokens, theirs.tokens);
      // The release derived the mask of a turn after a tool's result otherwise.
      for (const key of corpus === "tools" ? TOTALS.slice(0, 1) : TOTALS) assert.deepEqual(ours[key], released[key]);
      if (corpus !== "tools") await bench.compare(`check: ${title}, ${corpus}`, both("check", args));
    }
  }
}
