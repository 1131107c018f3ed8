// Compares `render` with a real trainer. Each set-up is a folder with a config.yaml and its data, which both read.
// The trainer's answers are kept beside it, until the set-up, the script, the requirements or the date change.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { devCache, python } from "../../../scripts/python.mjs";
import { InputError } from "../../../src/contracts/errors";
import { renderJob } from "../../../src/contracts/render";
import { jsonl, packagedTokenizer, scratchFile } from "../../support/files";
import { runJobHere } from "../../support/job";
import { askPeer } from "../support";

export interface Setup {
  name: string;
  /** Written as config.yaml. Its paths count from the set-up's folder. */
  config: object;
  /** By path. A list under a .jsonl name is written as lines, and any other value but a string as JSON. */
  files?: Record<string, unknown>;
  /** The trainer must raise, and Tokenloom must say so. With "maybe", both must do the same. */
  fails?: true | "maybe";
  /** The trainer shuffles its rows. */
  anyOrder?: boolean;
  /** The keys that the result may name as unfollowed. */
  unfollowed?: string[];
}

type Sequence = { input_ids: number[]; labels: number[] };

const digestOf = (value: unknown): string => createHash("sha1").update(JSON.stringify(value)).digest("hex");
const MODEL_TYPES = { qwen3: "qwen3", gemma3: "gemma3_text", llama2: "mistral" };

/** A packaged tokenizer with the config.json of a tiny model. `changes` go into its tokenizer_config.json. */
export function modelFolder(name: string, changes: object = {}): string {
  const folder = join(devCache, "trainers", "models", `${name}-${digestOf(changes).slice(0, 8)}`);
  if (existsSync(join(folder, "config.json"))) return folder;
  cpSync(packagedTokenizer(name), folder, { recursive: true });
  const own = JSON.parse(readFileSync(join(folder, "tokenizer_config.json"), "utf8"));
  scratchFile("tokenizer_config.json", JSON.stringify({ ...own, ...changes }), folder);
  const sizes = { hidden_size: 8, intermediate_size: 8, num_hidden_layers: 1, head_dim: 8, vocab_size: 262400 };
  const config = { model_type: MODEL_TYPES[name] ?? "llama", num_attention_heads: 1, num_key_value_heads: 1, ...sizes };
  scratchFile("config.json", JSON.stringify({ ...config, max_position_embeddings: 32768 }), folder);
  return folder;
}

/** The environment's folder, for `trainerFiles`. */
export const environmentFolder = (environment: string): string => dirname(dirname(python(environment)));

/** A seeded source of choices. */
export function chooser(seed: number): <Item>(items: readonly Item[]) => Item {
  let count = 0;
  return (items) => items[Number.parseInt(digestOf([seed, count++]).slice(0, 8), 16) % items.length];
}

/** Declares a test for each set-up. `script` calls `serve` of harness.py, and runs once for all that are not cached. */
export function compareWithTrainer(peer: { trainer: string; script: string; environment: string }, setups: Setup[]) {
  const { trainer, script, environment } = peer;
  const requirements = [environment, `over-torch/${environment}`].map((name) =>
    readFileSync(join(import.meta.dirname, "../requirements", `${name}.txt`), "utf8"),
  );
  const version = [readFileSync(script, "utf8"), requirements, new Date().toDateString()];
  const folderOf = ({ config, files }: Setup): string =>
    join(devCache, "trainers", trainer, digestOf([version, config, files]));

  describe(`${trainer} and Tokenloom agree`, () => {
    beforeAll(async () => {
      const fresh = setups.filter((setup) => !existsSync(join(folderOf(setup), "answer.json")));
      for (const setup of fresh) write(setup, folderOf(setup));
      if (fresh.length > 0) await askPeer(script, [...new Set(fresh.map(folderOf))], environment);
    });
    for (const setup of setups) {
      it(setup.name, async () => {
        const folder = folderOf(setup);
        const theirs = JSON.parse(readFileSync(join(folder, "answer.json"), "utf8"));
        const ours = await predict(trainer, join(folder, "config.yaml"), environment);
        if (setup.fails !== "maybe") expect(Boolean(theirs.error), theirs.error ?? folder).toBe(setup.fails === true);
        expect(Boolean(ours.error), `${folder}\n${ours.error ?? theirs.error}`).toBe(Boolean(theirs.error));
        if (theirs.error) return;
        expect(ours.unfollowed.filter((key) => !setup.unfollowed?.includes(key))).toEqual([]);
        const [predicted, real] = [ours.rows, theirs.rows].map((rows) =>
          setup.anyOrder ? rows.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)) : rows,
        );
        expect(firstDifference(predicted, real), folder).toBeUndefined();
      });
    }
  });
}

function write({ config, files = {} }: Setup, folder: string): void {
  mkdirSync(folder, { recursive: true });
  scratchFile("config.yaml", stringify(config, { version: "1.1" }), folder);
  for (const [name, content] of Object.entries(files)) {
    const asJson = name.endsWith(".jsonl") ? jsonl : JSON.stringify;
    scratchFile(name, typeof content === "string" ? content : asJson(content), folder);
  }
}

/** A row that Tokenloom cannot follow is no prediction of a failure. */
async function predict(trainer: string, trainerConfig: string, environment: string) {
  const options = { trainer, trainerConfig, trainerFiles: environmentFolder(environment) };
  const unfollowed = /trainer-row-unfollowed|Tokenloom (cannot|does not)/;
  try {
    const { result, lines } = await runJobHere(renderJob, options);
    const errors = result.problems.filter(({ severity }) => severity === "error");
    if (errors.length > 0 && errors.every(({ code }) => unfollowed.test(code))) throw new Error(errors[0].message);
    const rows = lines.map(({ input_ids, assistant_mask: mask, labels }) => ({
      input_ids,
      labels: labels ?? input_ids.map((id, index) => (mask[index] ? id : -100)),
    }));
    return { rows, error: errors[0]?.message, unfollowed: result.trainer.unfollowed_keys };
  } catch (error) {
    if (!(error instanceof InputError) || unfollowed.test(error.message)) throw error;
    return { error: error.message };
  }
}

function firstDifference(ours: Sequence[], theirs: Sequence[]): string | undefined {
  for (let row = 0; row < Math.min(ours.length, theirs.length); row++) {
    for (const key of ["input_ids", "labels"] as const) {
      const [a, b] = [ours[row][key], theirs[row][key]];
      const at = [...a, undefined].findIndex((id, index) => id !== b[index]);
      if (at < 0) continue;
      const near = (ids: number[]): string => `${ids.slice(Math.max(at - 3, 0), at + 6)} (of ${ids.length})`;
      return `Sequence ${row + 1} of ${ours.length} and ${theirs.length}, ${key}[${at}]: ours ${near(a)}, theirs ${near(b)}`;
    }
  }
  return ours.length === theirs.length ? undefined : `${ours.length} sequences, and the trainer has ${theirs.length}`;
}
