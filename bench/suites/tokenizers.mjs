// Each split pattern beside Qwen 3's, and a tokenizer's first load beside the last release's.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { RELEASED_COMMIT } from "../../scripts/released.mjs";

async function loadSplitters() {
  const entryPoints = [join(import.meta.dirname, "../../src/core/tokenizer/fast/splitters.ts")];
  const [{ text }] = buildSync({ entryPoints, bundle: true, format: "esm", write: false }).outputFiles;
  return (await import(`data:text/javascript,${encodeURIComponent(text)}`)).splitters;
}

const stepOf = (Regex) =>
  Regex === String.raw`\p{N}`
    ? { type: "Digits", individual_digits: true }
    : { type: "Split", pattern: { Regex }, behavior: "Isolated", invert: false };

export default async function (bench) {
  const splitters = await loadSplitters();
  const qwen3 = JSON.parse(readFileSync(join(bench.tokenizer("qwen3"), "tokenizer.json"), "utf8"));
  const bytes = qwen3.pre_tokenizer.pretokenizers.at(-1);
  const contenders = ["qwen", "qwen35", "tekken", "ascii-o200k", "seed-coder", "falcon", "bloom"].map((name) => {
    const file = join(bench.scratch, `split-${name}.json`);
    const pretokenizers = [...splitters[name].patterns.map(stepOf), bytes];
    writeFileSync(file, JSON.stringify({ ...qwen3, pre_tokenizer: { type: "Sequence", pretokenizers } }));
    // The median leaves out the first run, which builds the tables.
    return {
      name,
      runs: 3,
      command: bench.cli("stats", "--data_path", bench.corpus("chat"), "--tokenizer", file, "--no-cache"),
    };
  });
  await bench.compare("Split patterns, each with Qwen 3's vocabulary: chat", contenders);

  const forgetTables = (folder) => () =>
    rmSync(join(bench.scratch, folder, "tokenizers"), { recursive: true, force: true });
  for (const name of ["llama3_1", "qwen3", "gemma3"]) {
    const args = ["stats", bench.corpus("chat", 0.01), "--tokenizer", bench.tokenizer(name), "--no-cache"];
    const [first, later, firstThen, laterThen] = await bench.compare(`First load of ${name}, from start to result`, [
      { name: "first load", command: bench.cli(...args), before: forgetTables("cache"), runs: 5 },
      { name: "a later load", command: bench.cli(...args), runs: 5 },
      {
        name: `first load at ${RELEASED_COMMIT}`,
        command: bench.released(...args),
        before: forgetTables("released-cache"),
        runs: 5,
      },
      { name: `a later load at ${RELEASED_COMMIT}`, command: bench.released(...args), runs: 5 },
    ]);
    const ratio = (firstThen.seconds - laterThen.seconds) / (first.seconds - later.seconds);
    bench.note(`What the first load adds to a later one is ${ratio.toFixed(2)} times as long at ${RELEASED_COMMIT}.`);
  }
}
