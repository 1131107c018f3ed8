// A GGUF file of 10 GB beside a small one with the same tokenizer, and beside llama.cpp's and Python's readers.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { python, runtimeProgram } from "../../scripts/python.mjs";
import { vocabularyKeys, writeGgufModel } from "../../test/support/gguf.mjs";

export default async (bench) => {
  const tokenizer = bench.tokenizer("qwen3");
  const keys = vocabularyKeys(tokenizer, { pre: "qwen2" });
  const [small, large] = [32, 11_008].map((width) =>
    writeGgufModel(join(bench.scratch, `${width}.gguf`), keys, { width }),
  );
  const gigabytes = (statSync(large).size / 1e9).toFixed(1);

  const cache = join(bench.scratch, "gguf-cache");
  const check = (...args) => ({ command: bench.cli("check-model", ...args), env: { TOKENLOOM_CACHE: cache } });
  const first = (...args) => ({ ...check(...args), before: () => rmSync(cache, { recursive: true, force: true }) });
  const contenders = {
    "llama-tokenize b9222, large": {
      command: [runtimeProgram("llama.cpp", "llama-tokenize"), "-m", large, "-p", "a", "--log-disable"],
    },
    "tokenloom check-model, small, first run": first(small),
    "tokenloom check-model, small, again": check(small),
    "tokenloom check-model, large, first run": first(large),
    "tokenloom check-model, large, again": check(large),
    "tokenloom check-model, large, against training": check(large, "--trained-as", tokenizer),
    ...(!bench.quick && {
      "gguf 0.19 GGUFReader, large": {
        command: [python("bench-gguf"), "-c", "import gguf, sys; gguf.GGUFReader(sys.argv[1])", large],
      },
    }),
  };
  const results = [];
  for (const contender of Object.values(contenders))
    results.push(await bench.time({ ...contender, runs: bench.quick ? 1 : 3 }));
  bench.table(
    `Checking a GGUF file of ${gigabytes} GB with Qwen 3's tokenizer (goal: the time and memory of a small one)`,
    ["what", "seconds", "× llama-tokenize's time", "peak MB"],
    Object.keys(contenders).map((name, i) => {
      const { seconds, peakInMB } = results[i];
      return [name, seconds.toFixed(2), (seconds / results[0].seconds).toFixed(2), peakInMB.toFixed(0)];
    }),
  );
  bench.note(
    "The weights are holes in the files. A first run builds the tokenizer's tables. The peers only load the header.",
  );
};
