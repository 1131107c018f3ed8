import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { checkJob } from "../../../../src/contracts/check";
import { renderJob } from "../../../../src/contracts/render";
import { statsJob } from "../../../../src/contracts/stats";
import { messageKeysOf } from "../../../../src/core/trainers/axolotl/message-keys";
import { jsonl, packagedTokenizer, scratchFile, scratchFolder } from "../../../support/files";
import { runJobHere } from "../../../support/job";
import { standIn } from "./stand-in";

const trainerFiles = standIn();
const tokenizer = packagedTokenizer("llama2");
const chat = (...texts: string[]) => ({
  messages: texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
});
const PAIR = { messages: chat("a").messages, chosen: "yes", rejected: "no" };
const DPO = [{ type: "chat_template.default" }, { rl: "dpo" }] as const;

/** The template is on line 2 of the config, the path on line 4 and the type on line 5. */
function project(rows: object[], dataset: object = {}, keys: object = {}) {
  const folder = scratchFolder();
  scratchFile("rows.jsonl", jsonl(rows), folder);
  const datasets = [{ path: "rows.jsonl", type: "chat_template", ...dataset }];
  const config = stringify({ base_model: tokenizer, chat_template: "lines", datasets, ...keys }, { lineWidth: 0 });
  return { trainerConfig: scratchFile("run.yaml", config, folder), trainerFiles };
}
type Project = Parameters<typeof project>;

const render = (options: object) => runJobHere(renderJob, options);
const marked = ({ text, trained_spans: spans }) =>
  spans.reduceRight((all, [start, end]) => `${all.slice(0, start)}⟦${all.slice(start, end)}⟧${all.slice(end)}`, text);
const shown = async (...given: Project) => (await render(project(...given))).lines.map(marked);
const lengths = async (...given: Project) =>
  (await render(project(...given))).lines.map(({ input_ids: ids }) => ids.length);
const refusal = (options: object) =>
  render(options).then(
    () => undefined,
    ({ problem }) => problem,
  );
const findings = async (...given: Project) => (await runJobHere(checkJob, project(...given))).result.problems;
const codes = async (...given: Project) => (await findings(...given)).map(({ code }) => code);

describe("axolotl's conversations", () => {
  const rows = [chat("a", "b", "c", "d")];

  it.each([
    [{}, {}, "user: a</s>assistant:⟦ b</s>⟧user: c</s>assistant:⟦ d</s>⟧"],
    [{ train_on_eos: "last" }, {}, "user: a</s>assistant:⟦ b⟧</s>user: c</s>assistant:⟦ d</s>⟧"],
    [{ train_on_eos: "all" }, {}, "user: a⟦</s>⟧assistant:⟦ b</s>⟧user: c⟦</s>⟧assistant:⟦ d</s>⟧"],
    [{ roles_to_train: ["human"] }, {}, "user:⟦ a</s>⟧assistant: b</s>user:⟦ c</s>⟧assistant: d</s>"],
    [
      { train_on_eos: "none" },
      { train_on_inputs: true },
      "user:⟦ a⟧</s>assistant:⟦ b⟧</s>user:⟦ c⟧</s>assistant:⟦ d⟧</s>",
    ],
    [
      { chat_template: "endless" },
      { eot_tokens: ["<unk>"] },
      "user: a<unk>assistant:⟦ b<unk>⟧user: c<unk>assistant:⟦ d<unk>⟧",
    ],
  ])("are masked by %j and %j", async (dataset, keys, text) => {
    expect(await shown(rows, dataset, keys)).toEqual([text]);
  });

  it.each([
    ["none", 2],
    ["last", 3],
    ["all", 6],
  ])("have as many trained tokens as labels with train_on_eos %s", async (choice, count) => {
    const { result } = await runJobHere(statsJob, project(rows, { train_on_eos: choice }));
    expect(result.length_tables.trained).toEqual([[count, 1]]);
  });

  it("train neither an empty answer nor its end", async () => {
    expect(await shown([chat("a", "")])).toEqual(["user: a</s>assistant: </s>"]);
  });

  it("take their keys, roles and flags from the dataset's settings", async () => {
    const talk = [
      { by: "rule", say: "s" },
      { by: "me", say: "a", learn: true },
      { by: "it", say: "b", learn: false },
    ];
    const dataset = {
      field_messages: "talk",
      message_property_mappings: { role: "by", content: "say" },
      roles: { system: ["rule"], user: ["me"], assistant: ["it"] },
      message_field_training: "learn",
      drop_system_message: true,
    };
    expect(await shown([{ talk }], dataset)).toEqual(["user:⟦ a</s>⟧assistant: b</s>"]);
  });

  it("get the default system message where the template has one to replace", async () => {
    const keys = { chat_template: "chatml", default_system_message: "Costs $& more." };
    expect((await shown(rows, {}, keys))[0]).toMatch(/^Costs \$& more\.\nuser/);
  });

  it("are dropped, cut or refused when they are too long", async () => {
    const both = [chat("a", "b"), chat("a", "b ".repeat(30))];
    expect(await lengths(both, {}, { sequence_len: 20 })).toHaveLength(1);
    expect((await lengths(both, {}, { sequence_len: 20, excess_length_strategy: "truncate" }))[1]).toBe(20);
    expect(await codes(both, {}, { sequence_len: 20, excess_length_strategy: "raise" })).toContain("trainer-crash");
  });

  it("show a template only the keys that it spells out on `message`", () => {
    const source = "{{ message.a['b'] }}{{ {1: message.get('c')} }}{{ turn.d }}{{ message[e] }}";
    expect(messageKeysOf(source)).toEqual(["a", "b", "get"]);
  });
});

describe("axolotl's other rows", () => {
  const rows = [
    { instruction: "a", input: "b", output: "c" },
    { instruction: "d", output: "e" },
  ];

  it.each([
    ["alpaca", ["<s>Use both. Do a with b:⟦c</s>⟧", "<s>Use it. Do d:⟦e</s>⟧"]],
    ["alpaca:chat", ["<s>(Use both.)a, b?⟦c</s>⟧", "<s>(Use it.)d?⟦e</s>⟧"]],
    ["alpaca_instruct.load_no_prompt", ["<s>Do a with b:⟦c</s>⟧", "<s>Do d:⟦e</s>⟧"]],
    [{ format: "{{{input}}}", system_prompt: "!" }, ["<s>!{b}⟦c</s>⟧", "<s>!d ⟦e</s>⟧"]],
  ])("fill the prompt of %j", async (type, texts) => {
    expect(await shown(rows, { type })).toEqual(texts);
  });

  it("make several sequences of a long text", async () => {
    expect(
      await lengths([{ body: "a b c d e f g" }], { type: "completion", field: "body" }, { sequence_len: 4 }),
    ).toEqual([4, 4]);
  });

  it("fill the f-strings of a DPO type", async () => {
    const pair = { ask: "a", system: "s", chosen: [{ content: "yes" }], rejected: "no" };
    expect(await shown([pair], { type: "chatml" }, { rl: "dpo" })).toEqual(["<s>s! a:⟦ yes</s>⟧", "<s>s! a:⟦ no</s>⟧"]);
  });

  it("take their type from their shape where no config names them", async () => {
    const data = scratchFile("rows.jsonl", jsonl(rows));
    const { lines } = await render({ data, tokenizer, trainer: "axolotl", trainerFiles });
    expect(marked(lines[1])).toBe("<s>Use it. Do d:⟦e</s>⟧");
    expect(await refusal({ data, tokenizer, trainer: "axolotl" })).toMatchObject({ code: "trainer-files-missing" });
  });
});

describe("axolotl's faults", () => {
  it("include a think block that DPO never closes", async () => {
    expect(await codes([PAIR], DPO[0], { ...DPO[1], chat_template: "mulling" })).toContain("trainer-think-unclosed");
    expect(await codes([PAIR], ...DPO)).not.toContain("trainer-think-unclosed");
  });

  it("include a DPO answer that it does not find in the rendering", async () => {
    const trimming = "{% for message in messages %}{{ message.content | trim }}.{% endfor %}";
    const keys = { ...DPO[1], chat_template: "jinja", chat_template_jinja: trimming };
    const given: Project = [[{ ...PAIR, rejected: "no " }], DPO[0], keys];
    expect(await shown(...given)).toEqual(["<s>a.⟦yes.</s>⟧", expect.not.stringContaining("no")]);
    expect(await codes(...given)).toContain("trainer-alters-row");
  });

  it("include a turn's end that is not trained", async () => {
    const found = await findings([chat("a", "b")], {}, { chat_template: "endless" });
    expect(found.find(({ code }) => code === "trainer-end-untrained").fix).toContain("Add <unk> to eot_tokens");
    expect(await codes([chat("a", "b")])).not.toContain("trainer-end-untrained");
  });

  it("include tool calls that the template drops, and history that a prompt has no place for", async () => {
    const row = chat("a", "b");
    Object.assign(row.messages[1], {
      tool_calls: [{ type: "function", function: { name: "look_up", arguments: {} } }],
    });
    expect(await codes([row])).toContain("content-dropped");
    const exchange = { instruction: "a", input: "b", output: "c" };
    expect(await codes([{ ...exchange, history: [["before", "then"]] }], { type: "alpaca" })).toContain(
      "content-dropped",
    );
    expect(await codes([exchange], { type: "alpaca" })).not.toContain("content-dropped");
  });

  it("include a dataset's keys that it discards, each at its line", async () => {
    const dataset = { ...DPO[0], chat_template: "endless", roles: { user: ["user"] } };
    const { warnings, lines } = await render(project([PAIR], dataset, DPO[1]));
    expect(warnings.filter(({ code }) => code === "trainer-key-ignored")).toMatchObject([{ at: { line: 6 } }]);
    expect(lines[0].text).not.toContain("<unk>");
  });
});

describe("axolotl's config", () => {
  const rows = [chat("a", "b")];

  it.each([
    [{}, { chat_template: "../lines" }, "unknown-template-name", 2],
    [{ chat_template: "nope" }, {}, "unknown-template-name", 6],
    [{}, { chat_template: "jinja", chat_template_jinja: "lost.jinja" }, "unknown-template-name", 6],
    [{}, { chat_template: "tokenizer_default" }, "no-template", 2],
    [{ path: "./gone.jsonl" }, {}, "trainer-dataset-missing", 4],
    [{ type: "sharegpt" }, {}, "bad-trainer-config", 5],
    [{ type: "alpaca:odd" }, {}, "bad-trainer-config", 5],
    [{ train_on_eos: "some" }, {}, "bad-trainer-config", 6],
    [{}, { eot_tokens: ["assistant: "] }, "bad-trainer-config", 6],
    [{}, { rl: "kto" }, "trainer-unfollowed", 6],
  ])("is refused at the line for %j and %j", async (dataset, keys, code, line) => {
    expect(await refusal(project(rows, dataset, keys))).toMatchObject({ code, at: { line }, fix: expect.any(String) });
  });

  it("is refused where a prompt is code", async () => {
    expect((await refusal(project(rows, { type: "gpteacher" }))).message).toContain("GPTeacherPrompter.system_prompt");
  });

  it("names a tokenizer class that would spoil a byte-level vocabulary", async () => {
    const namedFor = async (keys: object) => (await render(project(rows, {}, keys))).result.trainer.unfollowed_keys;
    const keys = { tokenizer_type: "LlamaTokenizer" };
    expect(await namedFor(keys)).toEqual([]);
    expect(await namedFor({ ...keys, base_model: packagedTokenizer("deepseek_v3") })).toEqual(["tokenizer_type"]);
  });

  it("is exact unless a key may change the rows", async () => {
    const trainerOf = async (...given: Project) => (await render(project(...given))).result.trainer;
    expect(await trainerOf(rows, {}, { lora_r: 8, val_set_size: 0, streaming: false })).toMatchObject({ exact: true });
    const keys = { val_set_size: 0.1, plugins: ["mine.Plugin"], new_key: 1 };
    const { exact, unfollowed_keys: named } = await trainerOf(rows, { shards: 2 }, keys);
    expect([exact, named.sort()]).toEqual([false, ["datasets.0.shards", "new_key", "plugins", "val_set_size"]]);
  });
});
