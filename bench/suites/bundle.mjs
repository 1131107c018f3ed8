// A 5 GB model into each format, beside a plain copy and Google's tools.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { python } from "../../scripts/python.mjs";
import { writeModel } from "../large-model.mjs";

export default async (bench) => {
  const size = bench.quick ? 50_000_000 : 5_000_000_000;
  const [model, folder] = [join(bench.scratch, "model.tflite"), join(bench.scratch, "bundles")];
  const tokenizer = bench.realData("tokenizers/llama2.model");
  writeModel(model, size);

  // No run pays for the pages that the one before it left unwritten.
  const before = () => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    execFileSync("sync");
  };
  const parts = [
    "--tflite-model",
    model,
    "--tokenizer-model",
    tokenizer,
    "--start-token",
    "<s>",
    "--stop-token",
    "</s>",
  ];
  const google = (format, environment, config) => {
    const request = join(bench.scratch, `${format}.json`);
    writeFileSync(request, JSON.stringify({ build: [config] }));
    return [python(environment), resolve(import.meta.dirname, `../../test/peers/bundle/google_${format}.py`), request];
  };
  const [task, litertlm] = [join(folder, "a.task"), join(folder, "a.litertlm")];
  const contenders = {
    "cp --reflink=never": ["cp", "--reflink=never", model, join(folder, "copy")],
    // Ours ends only when the disk has the file.
    "cp, then sync": ["sh", "-c", 'cp --reflink=never "$0" "$1" && sync', model, join(folder, "copy")],
    "tokenloom bundle, .task": bench.cli("bundle", ...parts, "--out", task),
    "tokenloom bundle, .litertlm": bench.cli("bundle", ...parts, "--out", litertlm),
    "tokenloom bundle, .litertlm with Qwen 3's tokenizer.json": bench.cli(
      "bundle",
      ...["--tflite-model", model, "--tokenizer-model", bench.tokenizer("qwen3"), "--out", litertlm],
    ),
    "mediapipe 0.10.35, .task": google("task", "mediapipe", {
      tflite_model: model,
      tokenizer_model: tokenizer,
      start_token: "<s>",
      stop_tokens: ["</s>"],
      output_filename: task,
    }),
    "litert-lm-builder 0.18.1, .litertlm": google("litertlm", "litert", {
      out: litertlm,
      tokenizer,
      models: { tf_lite_prefill_decode: model },
      metadata: { start_token: { token_str: "<s>" }, stop_tokens: [{ token_str: "</s>" }], max_num_tokens: 256 },
    }),
  };
  const results = [];
  for (const command of Object.values(contenders)) results.push(await bench.time({ command, before, runs: 3 }));
  bench.table(
    `Bundling a model of ${size / 1e9} GB (goal: at most 1.5× cp, under 200 MB)`,
    ["what", "seconds", "× cp's time", "peak MB"],
    Object.keys(contenders).map((name, i) => {
      const { seconds, peakInMB } = results[i];
      return [name, seconds.toFixed(2), (seconds / results[0].seconds).toFixed(2), peakInMB.toFixed(0)];
    }),
  );
  bench.note("Each row is the median of three runs. The first run with a tokenizer also builds its cached tables.");
  for (const path of [model, folder]) rmSync(path, { recursive: true });
};
