// A Hub id to a folder with its tokenizer, through the standard cache.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../contracts/errors";
import type { Control } from "../contracts/job";
import type { Problem } from "../contracts/problem";
import { MERGES_FILE } from "../contracts/tokenizer-files";
import { download } from "./download";
import type { Caller } from "./http";
import { type HubAccess, HubRepository, REPOSITORY_ID } from "./hub";
import { hubPageOf } from "./hub-address";
import { CachedModel, TOKENIZER_FILES } from "./hub-cache";

const FILES_BESIDE = [
  "tokenizer_config.json",
  "special_tokens_map.json",
  "added_tokens.json",
  "generation_config.json",
  "config.json",
  "chat_template.json",
  "processor_config.json",
  "preprocessor_config.json",
];
const DEFAULT_TEMPLATE = "chat_template.jinja";
const NAMED_TEMPLATES = "additional_chat_templates";
/** With a copy at hand, a Hub that cannot be reached is not waited for. */
const HASTY = { retries: 0, timeoutInMs: 5000 };

export interface HubTokenizer {
  folder: string;
  warnings: Problem[];
}

/** `source` is `OWNER/NAME`, with `@REVISION` if it is not `main`, or the address of the model's page. */
export async function fetchTokenizer(source: string, hub: HubAccess, control: Caller): Promise<HubTokenizer> {
  const { id, revision = "main" } = modelOf(source, hub.endpoint);
  const at = { file: source };
  const cache = new CachedModel(hub.cacheFolder, id);
  const cached = await cache.tokenizerAt(revision);
  if (hub.offline) {
    if (cached) return { folder: cached, warnings: [] };
    throw new InputError({
      code: "offline",
      message: "There is no such file or folder, the Hub's cache has no such tokenizer, and offline mode is on.",
      fix: "Check the path, or unset HF_HUB_OFFLINE.",
      at,
    });
  }
  const repository = new HubRepository("models", id, hub, control);
  try {
    const commit = await commitOf(cached ? new HubRepository("models", id, hub, control, HASTY) : repository, revision);
    await fetchFiles(repository, cache, commit, control);
    // Last, so that offline mode never finds a snapshot that still lacks its template.
    await cache.setRevision(revision, commit);
    return { folder: cache.snapshot(commit), warnings: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (!cached && error.problem.code === "not-on-hub") {
      throw new InputError({ ...error.problem, message: `There is no such file or folder. ${error.message}` });
    }
    if (!cached) throw error;
    const message = `The cached copy serves, as the Hub did not: ${error.message}`;
    return { folder: cached, warnings: [{ code: "hub-unreachable", severity: "info", message, at }] };
  }
}

function modelOf(source: string, endpoint: string): { id: string; revision?: string } {
  const refusal = (message: string, fix: string): InputError =>
    new InputError({ code: "bad-url", message, fix, at: { file: source } });
  const page = hubPageOf(source, endpoint);
  if (page?.kind === "datasets" || /^hf:\/\/datasets\//i.test(source)) {
    throw refusal("This is a dataset's address, and no model's.", "Name the model whose tokenizer you train with.");
  }
  if (page?.path && !/^[^/]+\.(json|model|jinja|txt|md|tiktoken|safetensors)$/.test(page.path)) {
    throw refusal(
      "Only the tokenizer at the top of a model's repository is fetched.",
      `Download ${page.path}, and give its path.`,
    );
  }
  if (page) return page;
  const [id, revision] = source.replace(/^hf:\/\/(models\/)?|\/$/gi, "").split("@");
  if (REPOSITORY_ID.test(id)) return { id, revision };
  throw refusal(
    "This is no address of a model on the Hub.",
    "Write OWNER/NAME, or download the tokenizer and give its path.",
  );
}

async function commitOf(repository: HubRepository, revision: string): Promise<string> {
  for (const name of TOKENIZER_FILES) {
    const { commit, etag } = await repository.facts(revision, name);
    if (commit && etag) return commit;
  }
  // A listing fails with the true cause where the model itself is missing.
  await repository.list(revision);
  throw new InputError({
    code: "tokenizer-not-found",
    message: "This model has neither a tokenizer.json nor a SentencePiece model, nor another vocabulary.",
    fix: "Name the model that it was made from, or save its tokenizer with transformers' save_pretrained.",
    at: { file: repository.id },
  });
}

async function fetchFiles(
  repository: HubRepository,
  cache: CachedModel,
  commit: string,
  control: Control,
): Promise<void> {
  const fetchFile = async (name: string): Promise<void> => {
    if (cache.knows(commit, name)) return;
    const { etag } = await repository.facts(commit, name);
    if (!etag) return cache.markAbsent(commit, name);
    if (!existsSync(cache.blob(etag))) await download(repository.file(commit, name), cache.blob(etag), name, control);
    await cache.link(commit, name, etag);
  };
  const has = (name: string): boolean => existsSync(join(cache.snapshot(commit), name));
  for (const name of TOKENIZER_FILES) {
    await fetchFile(name);
    if (has(name)) break;
  }
  if (has("vocab.json") && !has("tokenizer.json")) await fetchFile(MERGES_FILE);
  await Promise.all(FILES_BESIDE.map(fetchFile));
  // Named templates come before the default one, whose presence then says that all are there.
  if (!cache.knows(commit, DEFAULT_TEMPLATE)) {
    for (const { path } of await repository.list(commit, NAMED_TEMPLATES)) {
      if (new RegExp(`^${NAMED_TEMPLATES}/[\\w.-]+\\.jinja$`).test(path)) await fetchFile(path);
    }
  }
  await fetchFile(DEFAULT_TEMPLATE);
}
