// One run of each job, on any platform.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { gzipSync } from "node:zlib";

const repository = resolve(import.meta.dirname, "../..");
export const CLI = join(repository, "dist/cli.js");
/** A space, brackets and letters outside ASCII. */
export const FOLDER = "My Data (数据)";

/** A word that starts with @ is a path in the folder, and one in `out/NAME` is compared. Each list runs in order. */
export const JOBS = {
  stats: ["stats @shards/*.jsonl*"],
  encode: ["encode @corpus.jsonl"],
  render: ["render @shards"],
  check: ["check @faulty.jsonl"],
  clean: ["clean @faulty.jsonl --out @out/clean/clean.jsonl"],
  convert: ["convert @chat.jsonl --out @out/convert/chat.parquet"],
  "train-tokenizer": ["train-tokenizer @corpus.jsonl --vocab-size 400 --out @out/train-tokenizer"],
  prepare: ["prepare @corpus.jsonl --vocab-size 400 --out @out/prepare"],
  tokenize: ["tokenize @large.jsonl --workers 2 --validation 0.1 --out @out/tokenize"],
  compare: ["compare @corpus.jsonl --built-in --tokenizer @small.model"],
  pairs: ["pairs @comparisons.jsonl --out @out/pairs/pairs.jsonl"],
  collate: ["collate @pairs.jsonl --max-length 32 --out @out/collate/batches.jsonl"],
  bundle: ["bundle --from @google.task --format litertlm --out @out/bundle/model.litertlm"],
  inspect: ["inspect @google.litertlm --extract @out/inspect"],
  "check-model": ["check-model @google.litertlm"],
  verify: ["tokenize @chat.jsonl --out @saved", "verify @chat.jsonl --tokenized @saved"],
  mix: ["mix @chat.jsonl @shards --budget 5000 --out @out/mix/mix.jsonl"],
  plan: ["plan @chat.jsonl --batch-size 4 --max-length 256 --pack"],
  merge: ["stats @chat.jsonl --shard 0/1 --out @parts/0.part", "merge @parts/0.part"],
  run: ["run --project @tokenloom.json lengths"],
};

export function fill(root) {
  const folder = join(root, FOLDER);
  cpSync(join(repository, "samples"), folder, { recursive: true });
  cpSync(join(repository, "test/features/bundle/goldens"), folder, { recursive: true });
  const chat = readFileSync(join(folder, "chat.jsonl"), "utf8");
  cpSync(join(folder, "chat.jsonl"), join(folder, "shards/a.jsonl"));
  const files = {
    "shards/b.jsonl.gz": gzipSync(chat.replaceAll("\n", "\r\n")),
    // Enough for a second thread.
    "large.jsonl": chat.repeat(Math.ceil(7e6 / chat.length)),
    "pairs.jsonl": '{"prompt": "Two and two?", "chosen": "Four.", "rejected": "Five."}\n',
    "tokenloom.json": JSON.stringify({ recipes: { lengths: { job: "stats", data: "./shards/a.jsonl" } } }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return root;
}

export const environmentOf = (root) => ({ ...process.env, TOKENLOOM_CACHE: join(root, "cache"), HF_HUB_OFFLINE: "1" });

export function tokenloom(root, ...args) {
  const options = { cwd: join(root, FOLDER), env: environmentOf(root), maxBuffer: 1e8 };
  return new Promise((done) =>
    execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      done({ code: error ? error.code : 0, stdout, stderr }),
    ),
  );
}

/** JSON lines without what must differ between two runs: the way to the folder, the separators of paths, and times. */
function comparable(text) {
  const revive = (key, value) => {
    if (/seconds|_ms$|created/.test(key)) return undefined;
    const isPath = typeof value === "string" && (value.includes(FOLDER) || /^(out|shards|parts)\\/.test(value));
    return isPath ? value.split(FOLDER).at(-1).replaceAll("\\", "/").replace(/^\//, "") : value;
  };
  const documents = text.startsWith("{\n") ? [text] : text.split("\n").filter(Boolean);
  return documents.map((document) => JSON.parse(document, revive));
}

function contentsOf(folder) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  const entries = names.map((name) => {
    const path = join(folder, name);
    const bytes = statSync(path).isFile() ? readFileSync(path) : Buffer.alloc(0);
    const holdsPaths = /(manifest\.json|dropped\.jsonl)$/.test(name);
    return [
      name.replaceAll(sep, "/"),
      holdsPaths ? comparable(String(bytes)) : createHash("sha256").update(bytes).digest("hex"),
    ];
  });
  return Object.fromEntries(entries);
}

/** What each job printed and wrote. `spell` gives a path as a user may type it. Two jobs run at a time. */
export async function runJobs(root, spell = (name) => join(root, FOLDER, name)) {
  const outcomes = {};
  const waiting = Object.entries(JOBS).values();
  const work = async () => {
    for (const [name, commands] of waiting) {
      let last;
      for (const command of commands) {
        const args = command.split(" ").map((word) => (word[0] === "@" ? spell(word.slice(1)) : word));
        last = await tokenloom(root, ...args, "--json");
      }
      const files = contentsOf(join(root, FOLDER, "out", name));
      outcomes[name] = { code: last.code, printed: comparable(last.stdout), files, stderr: last.stderr };
    }
  };
  await Promise.all([work(), work()]);
  return outcomes;
}
