// Token statistics as a whole process, beside the scripts that people would otherwise write.
import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { python } from "../../scripts/python.mjs";

const peerNames = {
  gigatoken: "gigatoken + orjson",
  rust1: "Rust tokenizers 1, batched",
  rust: "Rust tokenizers 0.23, batched",
  transformers: "transformers, row by row",
};

/** Throws unless our report has every figure of the peer's. */
function requireAgreement(ours, theirs, path) {
  if (typeof theirs === "object") {
    for (const key of Object.keys(theirs)) requireAgreement(ours?.[key], theirs[key], `${path}.${key}`);
  } else if (ours !== theirs && !(Math.abs(ours - theirs) <= 1e-9 * Math.max(1, Math.abs(theirs)))) {
    throw new Error(`${path}: we give ${ours}, the peer ${theirs}.`);
  }
}

function hubFile(repository, name) {
  const script = "import sys, huggingface_hub; print(huggingface_hub.hf_hub_download(*sys.argv[1:]))";
  return execFileSync(python("core"), ["-c", script, repository, name], { encoding: "utf8" }).trim();
}

export default async (bench) => {
  const packaged = (name) => join(bench.tokenizer(name), "tokenizer.json");
  const [llama3, qwen3, gemma3] = ["llama3_1", "qwen3", "gemma3"].map(packaged);
  const chat = bench.corpus("chat");
  const openInstruct = (data, tokenizer, ...flags) =>
    bench.cli("stats", "--data_path", data, "--tokenizer", tokenizer, "--no-cache", ...flags);
  const ownReport = (data, tokenizer, ...flags) =>
    bench.cli("stats", data, "--tokenizer", tokenizer, "--no-cache", "--json", ...flags);
  const forgetTables = () => rmSync(join(bench.env.TOKENLOOM_CACHE, "tokenizers"), { recursive: true, force: true });

  /** `json` is the peers' form of a `.model`. gigatoken reads one too, but then matches `<s>` in text. */
  async function race(title, { data, tokenizer, json = tokenizer, peers, isChat = true }) {
    const command = isChat ? openInstruct(data, tokenizer) : ownReport(data, tokenizer, "--no-template");
    // The median leaves out the first run, which may build the tables.
    const results = await bench.compare(`${title}, ${(statSync(data).size / 1e6).toFixed(1)} MB`, [
      { name: "tokenloom stats", command, runs: 5 },
      { name: "the same, with no cached tables", command, before: forgetTables },
      ...peers.map((peer) => ({
        name: peerNames[peer],
        command: bench.peer(`stats_${peer}.py`, [data, json], peer === "rust1" ? "bench-tokenizers1" : "core"),
        runs: peer === "gigatoken" || peer === "rust1" ? 3 : 1,
      })),
      {
        name: "floor: read and split lines",
        command: [process.execPath, join(import.meta.dirname, "../peers/stats-floor.mjs"), data],
        runs: 3,
      },
    ]);
    peers.forEach((peer, index) => {
      requireAgreement(JSON.parse(results[0].stdout), JSON.parse(results[index + 2].stdout), `${title}, ${peer}`);
    });
  }

  const llama2 = bench.realData("tokenizers/llama2.model");
  const llama2Json = join(bench.scratch, "llama2.json");
  const [interpreter, ...conversion] = bench.peer("stats_convert_model.py", [llama2, llama2Json]);
  execFileSync(interpreter, conversion);

  const all = Object.keys(peerNames);
  await race("Llama 3, chat", { data: chat, tokenizer: llama3, peers: all });
  await race("Qwen 3, chat", { data: chat, tokenizer: qwen3, peers: all });
  await race("Llama 2, chat", { data: chat, tokenizer: llama2, json: llama2Json, peers: all });
  await race("Gemma 3, chat", { data: chat, tokenizer: gemma3, peers: ["gigatoken", "rust1"] });
  for (const [title, corpus] of Object.entries({ code: "code", Chinese: "zh" })) {
    await race(`Llama 3, ${title}`, {
      data: bench.corpus(corpus),
      tokenizer: llama3,
      peers: ["gigatoken", "rust1", "rust"],
      isChat: false,
    });
  }
  const others = {
    "BERT (WordPiece)": "google-bert/bert-base-uncased",
    "XLM-R (unigram)": "FacebookAI/xlm-roberta-base",
  };
  for (const [title, repository] of Object.entries(others)) {
    await race(`${title}, chat`, {
      data: bench.corpus("chat", 15),
      tokenizer: hubFile(repository, "tokenizer.json"),
      peers: ["rust1", "rust"],
    });
  }

  const tenfold = bench.repeated(chat, 10);
  await bench.compare("Statistics with Llama 3: start-up, templates, workers and memory", [
    { name: "chat, contents alone", command: openInstruct(chat, llama3), runs: 3 },
    { name: "0.1 MB: start to first result", command: openInstruct(bench.corpus("chat", 0.1), llama3), runs: 5 },
    { name: "chat, with templated lengths and masks", command: ownReport(chat, llama3), runs: 3 },
    { name: "chat ten times over, 1 worker", command: openInstruct(tenfold, llama3, "--workers", "1") },
    { name: "chat ten times over, 2 workers", command: openInstruct(tenfold, llama3, "--workers", "2") },
  ]);
  rmSync(tenfold);
};
