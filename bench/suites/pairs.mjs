// Building preference pairs and collating them, beside the Python way; and the memory of one million comparisons.
import { closeSync, openSync, readFileSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";

const MAX_LENGTH = "1024";

function writeRows(path, count, rowAt) {
  const file = openSync(path, "w");
  for (let start = 0; start < count; start += 1000) {
    const rows = Array.from({ length: Math.min(1000, count - start) }, (_, place) => rowAt(start + place));
    writeSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  }
  closeSync(file);
  return `${count.toLocaleString("en-US")} comparisons, ${(statSync(path).size / 1e6).toFixed(0)} MB`;
}

const webgptRow = (question, answer_0, answer_1, number) => {
  const score_0 = [1, -0.5, 0, 0.5, -1][number % 5];
  return { question: { full_text: question }, answer_0, score_0, answer_1, score_1: -score_0 };
};

export default async function pairs(bench) {
  const corpus = readFileSync(bench.corpus("text", 30), "utf8").trimEnd().split("\n");
  const text = corpus.map((line) => JSON.parse(line).text).join("\n");
  const cut = (start, length) => text.slice(start, start + length).toWellFormed();
  const [data, built, batches] = ["comparisons.jsonl", "pairs.jsonl", "batches.jsonl"].map((name) =>
    join(bench.scratch, name),
  );

  // No text repeats: a question of 200 characters, and two answers of 600 to 1,000.
  const size = writeRows(data, Math.floor(text.length / 1800), (number) => {
    const [start, length] = [number * 1800, 600 + ((number * 37) % 400)];
    return webgptRow(cut(start, 200), cut(start + 200, length), cut(start + 200 + length, 1600 - length), number);
  });
  const build = bench.cli("pairs", data, "--out", built, "--format", "grouped", "--force", "--json");
  const [building] = await bench.compare(`Building pairs (${size})`, [
    { name: "tokenloom pairs, with its checks and report", command: build, runs: 3 },
    { name: "Python: json and a dict", command: bench.peer("pairs.py", ["json", data, `${built}.python`]), runs: 3 },
    { name: "Python: load_dataset and a dict", command: bench.peer("pairs.py", ["datasets", data, `${built}.python`]) },
  ]);

  for (const [name, padToken] of [
    ["llama3_1", "<|eot_id|>"],
    ["llama2", "</s>"],
  ]) {
    const tokenizer = bench.tokenizer(name);
    const flags = [
      "--tokenizer",
      tokenizer,
      "--max-length",
      MAX_LENGTH,
      "--pad-token",
      padToken,
      "--out",
      batches,
      "--force",
    ];
    const collating = await bench.time({ command: bench.cli("collate", built, ...flags), runs: 3 });
    const seconds = building.seconds + collating.seconds;
    const rows = [
      ["tokenloom pairs, then collate to a file", seconds, Math.max(building.peakInMB, collating.peakInMB)],
    ];
    const numTokens = Number(/([\d,]+) tokens/.exec(collating.stdout)[1].replaceAll(",", ""));
    for (const [mode, what] of [
      ["row", "a call for each sequence, as Open-Assistant"],
      ["batch", "a call for each batch"],
    ]) {
      const peer = await bench.time({ command: bench.peer("pairs.py", [mode, data, tokenizer, MAX_LENGTH, padToken]) });
      if (JSON.parse(peer.stdout).num_tokens !== numTokens)
        throw new Error(`We count ${numTokens} tokens, and Python ${peer.stdout}`);
      rows.push([`transformers, ${what}`, peer.seconds, peer.peakInMB]);
    }
    bench.table(
      `Building and collating with ${name} (${size})`,
      ["what", "seconds", "× our time", "peak MB"],
      rows.map(([what, time, peak]) => [what, time.toFixed(2), (time / seconds).toFixed(2), peak.toFixed(0)]),
    );
  }

  // Each prompt's four comparisons lie a quarter of the file apart, so that the output jumps about in the input.
  const count = bench.quick ? 10_000 : 1_000_000;
  const piece = (number, length) => `${number} ${cut((number * 7919) % (text.length - length), length)}`;
  const large = writeRows(data, count, (number) =>
    webgptRow(piece(number % (count / 4), 200), piece(2 * number, 450), piece(2 * number + 1, 450), number),
  );
  await bench.compare(`Grouping on disk (${large})`, [{ name: "tokenloom pairs", command: build }]);
}
