import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { contentText } from "../../src/core/records/content";
import { parseJson } from "../../src/json/parse";
import { encoderOf, trainedTexts } from "../core/encode/support";
import { load } from "../core/tokenizer/support";
import { packagedTokenizer, scratchFile } from "../support/files";
import { askPeer, realData } from "./support";
import { conversations } from "./templates/conversations.mjs";

const names = readdirSync(realData("templates")).flatMap((file) => /^(.*)\.jinja$/.exec(file)?.[1] ?? []);
const sourceOf = (name) => readFileSync(realData(`templates/${name}.jinja`), "utf8");
const FAMILIES = { "llama-3": "llama3_1", gemma: "gemma3", "gpt-oss": "gptoss", deepseek: "deepseek_v3" };
/** GLM's turns end with the next role's token, so it gets Qwen's vocabulary with those added. */
function withRoleTokens() {
  const read = (file) => readFileSync(join(packagedTokenizer("qwen3"), file), "utf8");
  const tokenizer = JSON.parse(read("tokenizer.json"));
  for (const role of ["system", "user", "assistant", "observation"]) {
    const last = tokenizer.added_tokens.at(-1);
    tokenizer.added_tokens.push({ ...last, id: last.id + 1, content: `<|${role}|>`, special: true });
  }
  return dirname(scratchFile("tokenizer.json", JSON.stringify(tokenizer)));
}

const glm = withRoleTokens();
const tokenizerOf = (name) =>
  name.startsWith("glm")
    ? glm
    : packagedTokenizer(Object.entries(FAMILIES).find(([start]) => name.startsWith(start))?.[1] ?? "qwen3");
const variablesOf = (name) => (tokenizerOf(name).includes("qwen3") ? { bos_token: "<|endoftext|>" } : {});
const realRows = ["retail_tools_messages", "stock_tools_messages", "tulu3_oasst_messages"].map((name) => {
  const row = JSON.parse(readFileSync(realData(`chat/${name}.jsonl`), "utf8").split("\n")[0]);
  return {
    name,
    json: JSON.stringify({
      messages: row.messages.slice(0, 12),
      tools: typeof row.tools === "string" ? JSON.parse(row.tools) : row.tools,
    }),
  };
});
const rows = [...conversations, ...realRows];

function conversationOf(json) {
  const {
    messages,
    tools,
    documents,
    chat_template_kwargs: variables,
    generation_prompt: generationPrompt,
  } = parseJson(json);
  return [{ kind: "conversation", messages, tools, documents, variables }, { generationPrompt }];
}

const tokenizers = new Map();
const ours = {};
const theirs = {};

beforeAll(async () => {
  const groups = [];
  for (const name of names) {
    const path = tokenizerOf(name);
    if (!tokenizers.has(path)) tokenizers.set(path, await load(path));
    const encoder = encoderOf(tokenizers.get(path), sourceOf(name), { variables: variablesOf(name) });
    ours[name] = rows.map(({ json }) => encoder.encode(...conversationOf(json)));
    // Where we join text parts first, the result must equal transformers' on the mended row.
    const given = rows.map(({ json }, index) =>
      ours[name][index].mends?.length ? json.replace(/\[\{"type":"text","text":("[^"]*")\}\]/g, "$1") : json,
    );
    groups.push({ tokenizer: path, template: sourceOf(name), variables: variablesOf(name), rows: given });
  }
  const outcomes = await askPeer(join(import.meta.dirname, "templates/apply.py"), groups);
  for (const [index, name] of names.entries()) theirs[name] = outcomes[index];
}, 600_000);

const rendered = (name) =>
  rows.flatMap((row, index) => (ours[name][index].problem ? [] : [{ ...row, index, encoded: ours[name][index] }]));

test("the folder holds the templates", () => expect(names.length).toBeGreaterThanOrEqual(50));

describe.each(names)("%s", (name) => {
  test("gives the text and ids of apply_chat_template, or its error", () => {
    for (const [index, row] of rows.entries()) {
      const [mine, expected] = [ours[name][index], theirs[name][index]];
      if (expected.error !== undefined)
        expect.soft(mine.problem?.message ?? "no error", row.name).toContain(expected.error);
      else
        expect
          .soft({ text: mine.text ?? mine.problem.message, ids: [...(mine.ids ?? [])] }, row.name)
          .toEqual({ text: expected.text, ids: expected.ids });
    }
  });

  test("trains every answer that it writes, and nothing that others said", () => {
    for (const { name: rowName, json, encoded } of rendered(name).filter(({ index }) => index < conversations.length)) {
      expect.soft(encoded.mask, rowName).toBeDefined();
      if (!encoded.mask) continue;
      const trained = trainedTexts(tokenizers.get(tokenizerOf(name)), encoded).join("\0");
      for (const message of JSON.parse(json).messages) {
        const said = contentText(message).split("</think>").at(-1).trim();
        if (said.length > 4 && encoded.text.includes(said))
          expect.soft(trained.includes(said), `${rowName}: ${said}`).toBe(message.role === "assistant");
      }
    }
  });
});

/** What a twin marks and a derived mask leaves out, as docs/templates.md explains: the model never writes these. */
const UNWRITTEN = {
  "deepseek-v3": /^(<｜Assistant｜>|<｜tool▁outputs▁end｜>)$/,
  "gemma-3": /^\n$/,
  "glm-4.5": /^\n<think><\/think>$/,
  "gpt-oss": /^<\|start\|>assistant$/,
  "llama-3": /^$/,
  "qwen-2.5": /^\n$/,
  "qwen-3": /^\n$/,
};

describe.each(names.filter((name) => name.endsWith("-generation")))("%s", (marked) => {
  const plain = marked.replace("-generation", "");

  test("gives the mask of return_assistant_tokens_mask", () => {
    for (const { name, index, encoded } of rendered(marked))
      expect.soft([...encoded.mask], name).toEqual(theirs[marked][index].mask);
  });

  test("marks what is derived from its plain twin, but for what the model never writes", () => {
    const alike = rendered(plain).filter(({ index, encoded }) => encoded.text === theirs[marked][index].text);
    expect(alike.length).toBeGreaterThan(0);
    for (const { name, index, encoded } of alike) {
      const { mask } = theirs[marked][index];
      const only = (a, b) =>
        trainedTexts(tokenizers.get(tokenizerOf(plain)), {
          ids: encoded.ids,
          mask: encoded.mask.map((_, at) => a[at] && !b[at]),
        });
      expect.soft(only(encoded.mask, mask), name).toEqual([]);
      for (const text of only(mask, encoded.mask)) expect.soft(text, name).toMatch(UNWRITTEN[plain]);
    }
  });
});
