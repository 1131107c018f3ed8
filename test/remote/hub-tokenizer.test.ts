import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTokenizer } from "../../src/core/tokenizer/load";
import { loadTokenizer } from "../../src/model/load-tokenizer";
import { isHubId, listCachedTokenizers } from "../../src/remote/hub-cache";
import { fetchTokenizer } from "../../src/remote/hub-tokenizer";
import { assetsFolder } from "../core/tokenizer/support";
import { cli, cliJson } from "../support/cli";
import { jsonl, parseJsonl, scratchFile, scratchFolder } from "../support/files";
import { callerWith, startHub } from "../support/hub";

const files = {
  "tokenizer.json": JSON.stringify({
    version: "1.0",
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: { type: "WhitespaceSplit" },
    post_processor: null,
    decoder: null,
    model: {
      type: "WordPiece",
      vocab: { "[UNK]": 0, a: 1, b: 2, X: 3 },
      unk_token: "[UNK]",
      continuing_subword_prefix: "##",
      max_input_chars_per_word: 100,
    },
  }),
  "tokenizer_config.json": "{}",
  "chat_template.jinja": "{% for m in messages %}X {{ m.content }} {% endfor %}",
  "model.safetensors": "weights",
};
const row = { messages: ["user", "assistant"].map((role, index) => ({ role, content: "ab"[index] })) };
const render = (env) =>
  cli(["render", scratchFile("r.jsonl", jsonl([row])), "--tokenizer", "acme/tiny", "--json"], { env });
const idsOf = ({ stdout }) => parseJsonl(stdout)[0]?.input_ids;

test("a Hub id is fetched with its template into the standard cache, which then serves offline and without the Hub", async () => {
  const hub = await startHub({ "models/acme/tiny": { files } });
  expect(idsOf(await render(hub.env))).toEqual([3, 1, 3, 2]);
  const model = join(hub.env.HF_HOME, "hub/models--acme--tiny");
  const snapshot = join(model, "snapshots", readFileSync(join(model, "refs/main"), "utf8"));
  expect(readFileSync(join(snapshot, "tokenizer.json"), "utf8")).toBe(files["tokenizer.json"]);
  expect(existsSync(join(snapshot, "model.safetensors"))).toBe(false);
  expect(await listCachedTokenizers(join(hub.env.HF_HOME, "hub"))).toEqual(["acme/tiny"]);

  hub.requests.length = 0;
  await render(hub.env);
  expect(hub.requests.map(({ method }) => method)).toEqual(["HEAD"]);
  expect(idsOf(await render({ ...hub.env, HF_HUB_OFFLINE: "1" }))).toEqual([3, 1, 3, 2]);
  expect(hub.requests).toHaveLength(1);

  hub.server.close();
  const unreachable = await render(hub.env);
  expect(idsOf(unreachable)).toEqual([3, 1, 3, 2]);
  expect(unreachable.stderr).toContain("cached copy");
});

test("a new commit on the Hub replaces the cached one", async () => {
  const repository = { files };
  const hub = await startHub({ "models/acme/tiny": repository });
  await render(hub.env);
  repository.files = { ...files, "chat_template.jinja": "{% for m in messages %}{{ m.content }} {% endfor %}" };
  expect(idsOf(await render(hub.env))).toEqual([1, 2]);
});

test("a gated model says how to get access, and the token goes to the Hub's origin alone", async () => {
  const hub = await startHub({ "models/acme/tiny": { files, gated: true } });
  const refused = await render(hub.env);
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(/gated.*Ask for access at http:.*\/acme\/tiny.*HF_TOKEN/);
  scratchFile("token", "hf_good\n", hub.env.HF_HOME);
  expect(idsOf(await render(hub.env))).toEqual([3, 1, 3, 2]);
  expect(new Set(hub.storageRequests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
});

test("offline with nothing cached, and a name that is nowhere, each say so", async () => {
  const hub = await startHub({});
  expect((await render({ ...hub.env, HF_HUB_OFFLINE: "1" })).stderr).toContain("offline mode is on");
  expect((await render(hub.env)).stderr).toContain("There is no such file or folder. The Hub has no such model");
});

test("a token that cannot be sent is refused without being shown", async () => {
  const hub = await startHub({});
  const { stderr } = await render({ ...hub.env, HF_TOKEN: "hf_sec\nret" });
  expect(stderr).toContain("Copy it again");
  expect(stderr).not.toContain("hf_sec");
});

test("the report names the Hub id, not the cache's path", async () => {
  const { env } = await startHub({ "models/acme/tiny": { files } });
  const report = await cliJson(["stats", scratchFile("r.jsonl", jsonl([row])), "--tokenizer", "acme/tiny"], { env });
  expect(report.tokenizer.name).toBe("acme/tiny");
});

test("the address of a model's page is that model, and any other is refused by name", async () => {
  const hub = await startHub({
    "models/acme/tiny": { files, branches: { v2: { ...files, "chat_template.jinja": "2" } } },
  });
  const caller = callerWith(hub.env);
  const folderOf = async (source) =>
    isHubId(source) && (await fetchTokenizer(source, caller.environment.hub, caller)).folder;
  const page = "https://huggingface.co/acme/tiny";
  for (const source of [page, `${page}/blob/main/tokenizer.json`, "hf://acme/tiny"]) {
    expect(await folderOf(source)).toBe(await folderOf("acme/tiny"));
  }
  expect(readFileSync(join(await folderOf(`${page}/tree/v2`), "chat_template.jinja"), "utf8")).toBe("2");
  await expect(folderOf(`${page}/tree/main/checkpoint-5`)).rejects.toThrow("top of a model's repository");
  await expect(folderOf("https://huggingface.co/datasets/acme/set")).rejects.toThrow("a dataset's address");
  await expect(folderOf(`${hub.server.url}/a/b/c/tokenizer.json`)).rejects.toThrow("no address of a model");
});

test("an adapter with no tokenizer takes its base's, from the Hub or from where the trainer ran", async () => {
  const adapterOf = (base) => JSON.stringify({ peft_type: "LORA", base_model_name_or_path: base });
  const pairs = {
    "config.json": '{"model_type": "gpt2"}',
    "vocab.json": '{"a": 0, "b": 1, "ab": 2}',
    "merges.txt": "a b\n",
  };
  const hub = await startHub({
    "models/acme/base": { files: pairs },
    "models/acme/lora": { files: { "adapter_config.json": adapterOf("acme/base") } },
  });
  const context = { ...callerWith(hub.env), reads() {}, warn() {} };
  context.environment = { ...context.environment, assetsFolder };
  const idsWith = async (source) => [...(await createTokenizer(await loadTokenizer(source, context))).encode("aba")];
  expect(await idsWith("acme/lora")).toEqual([2, 0]);

  const root = scratchFolder();
  for (const [name, content] of Object.entries(pairs)) scratchFile(`models/base/${name}`, content, root);
  scratchFile("out/checkpoint-5/adapter_config.json", adapterOf("models/base"), root);
  expect(await idsWith(join(root, "out/checkpoint-5"))).toEqual([2, 0]);
  scratchFile("lost/adapter_config.json", adapterOf(join(root, "gone")), root);
  await expect(idsWith(join(root, "lost"))).rejects.toThrow(/its base, .*gone, cannot be loaded/);
});
