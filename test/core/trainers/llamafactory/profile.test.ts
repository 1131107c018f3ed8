import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { checkJob } from "../../../../src/contracts/check";
import { renderJob } from "../../../../src/contracts/render";
import { compileTemplate } from "../../../../src/core/templates/template";
import { dumps } from "../../../../src/core/trainers/llamafactory/python-values";
import { jsonl, packagedTokenizer, scratchFile, scratchFolder } from "../../../support/files";
import { runJobHere } from "../../../support/job";
import { standIn, TEMPLATES } from "./stand-in";

const trainerFiles = standIn();
const tokenizer = packagedTokenizer("llama2");
const SHAREGPT = { formatting: "sharegpt" };
const chat = (...values: string[]) => ({
  conversations: values.map((value, index) => ({ from: index % 2 ? "gpt" : "human", value })),
});

/** The model is on line 1 of the config, the dataset on line 2 and the template on line 3. */
function project(keys: object, rows: object[], entry: object | string = SHAREGPT) {
  const folder = scratchFolder();
  scratchFile("data/rows.jsonl", jsonl(rows), folder);
  const info =
    typeof entry === "string" ? entry : JSON.stringify({ rows: { file_name: "rows.jsonl", ...entry } }, null, 1);
  scratchFile("data/dataset_info.json", info, folder);
  const config = stringify({ model_name_or_path: tokenizer, dataset: "rows", template: "letters", ...keys });
  return { trainerConfig: scratchFile("examples/run.yaml", config, folder), trainerFiles };
}

const render = (options: object) => runJobHere(renderJob, options);
const marked = ({ text, trained_spans: spans }) =>
  spans.reduceRight((all, [start, end]) => `${all.slice(0, start)}⟦${all.slice(start, end)}⟧${all.slice(end)}`, text);
const shown = async (...given: Parameters<typeof project>) => (await render(project(...given))).lines.map(marked);
const refusal = (options: object) =>
  render(options).then(
    () => undefined,
    ({ problem }) => problem,
  );
const findings = async (options: object) => (await runJobHere(checkJob, options)).result.problems;

it("writes tools for as long as a job runs, whatever the time limit of the last template", () => {
  compileTemplate("", { timeLimitInMs: 0 }).render(() => undefined);
  const tools = Array.from({ length: 20_000 }, () => ({ name: "f" }));
  expect(dumps(tools)).toBe(`[${tools.map(() => '{"name": "f"}').join(", ")}]`);
});

describe("LLaMA-Factory's rows", () => {
  it("fill the slots that its source declares", async () => {
    expect(await shown({ default_system: "Be kind." }, [chat("a", "b", "c", "d")])).toEqual([
      "<s>S: Be kind.\nQ: a\nA: ⟦b</s>⟧Q: c\nA: ⟦d</s>⟧",
    ]);
  });

  it("train the prompts or only the last answer, as the config says", async () => {
    const rows = [chat("a", "b", "c", "d")];
    expect(await shown({ train_on_prompt: true }, rows)).toEqual(["⟦<s>Q: a\nA: b</s>Q: c\nA: d</s>⟧"]);
    expect(await shown({ mask_history: true }, rows)).toEqual(["<s>Q: a\nA: b</s>Q: c\nA: ⟦d</s>⟧"]);
  });

  it("get an empty thought, which is trained only with thinking on", async () => {
    const rows = [chat("a", "b", "c", "[mull]x[/mull]d")];
    expect(await shown({ template: "mulling" }, rows)).toEqual([
      "Q: a\nA: ⟦[mull][/mull]b</s>⟧Q: c\nA: ⟦[mull]x[/mull]d</s>⟧",
    ]);
    expect(await shown({ template: "mulling", enable_thinking: false }, rows)).toEqual([
      "Q: a\nA: [mull][/mull]⟦b</s>⟧Q: c\nA: [mull][/mull]⟦d</s>⟧",
    ]);
  });

  it("have eos as the label of a later prompt's first token, where the template saves on eos", async () => {
    const [{ input_ids, labels }] = (await render(project({ template: "thrifty" }, [chat("a", "b", "c", "d")]))).lines;
    expect(input_ids.filter((id) => id === 2)).toEqual([2]);
    expect(labels.filter((id) => id === 2)).toEqual([2, 2]);
  });

  it("keep a short answer whole, and lose the end of a long prompt", async () => {
    const [{ input_ids, assistant_mask }] = (await render(project({ cutoff_len: 8 }, [chat("word ".repeat(50), "b")])))
      .lines;
    expect(assistant_mask).toEqual([0, 0, 0, 0, 0, 0, 1, 1]);
    expect([input_ids[0], input_ids[7]]).toEqual([1, 2]);
  });

  it("give both sides of a pair one prompt", async () => {
    const row = { q: "a", good: "b", bad: "c" };
    const entry = { ranking: true, columns: { prompt: "q", chosen: "good", rejected: "bad" } };
    expect(await shown({ stage: "dpo" }, [row], entry)).toEqual(["<s>Q: a\nA: ⟦b</s>⟧", "<s>Q: a\nA: ⟦c</s>⟧"]);
  });

  const callRow = (args: object) => ({
    messages: [
      { role: "user", content: "a" },
      { role: "assistant", tool_calls: [{ function: { name: "f", arguments: args } }] },
      { role: "tool", content: "1" },
      { role: "tool", content: "2" },
      { role: "assistant", content: "b" },
    ],
    tools: [{ name: "f" }],
  });

  it("have the source's tool prompt, and the keys of other rows as null", async () => {
    const data = scratchFile("calls.jsonl", jsonl([callRow({ x: 1 }), callRow({ y: "z" })]));
    const options = { data, tokenizer, trainer: "llamafactory", trainerFiles, trainerSet: { template: "letters" } };
    expect(marked((await render(options)).lines[0])).toBe(
      '<s>S: You can use:\n- {"type": "function", "function": {"name": "f"}}\nQ: a\nA: ' +
        '⟦use({"name": "f", "arguments": {"x": 1, "y": null}})</s>⟧R: 1 + 2\nA: ⟦b</s>⟧',
    );
    expect((await findings(options)).filter(({ code }) => code === "trainer-alters-row")).toHaveLength(2);
  });

  it("need no dataset_info.json when DATA is given", async () => {
    const data = scratchFile("rows.jsonl", jsonl(["b", "c"].map((output) => ({ instruction: "a", output }))));
    const trainerSet = { template: "letters", max_samples: 1 };
    const { lines } = await render({ data, tokenizer, trainer: "llamafactory", trainerFiles, trainerSet });
    expect(lines.map(marked)).toEqual(["<s>Q: a\nA: ⟦b</s>⟧"]);
  });

  it("are held out by val_size", async () => {
    const rows = [..."abcdefgh"].map((letter) => chat(letter, letter));
    // NumPy's default_rng(42).permutation(8) begins with 3 and 4.
    expect((await shown({ template: "empty", val_size: 0.25 }, rows)).map((text) => text[0]).join("")).toBe("abcfgh");
  });
});

describe("LLaMA-Factory's faults", () => {
  it("are found in rows that it drops, cannot read or reads in part", async () => {
    const rows = [
      chat("a", "b", "c"),
      { conversations: [{ from: "human", value: "a" }, { from: "gpt" }] },
      { ...chat("d", "e"), system: "Answer in French." },
    ];
    const found = (await findings(project({}, rows))).map(({ code, at }) => `${code} ${at.line}`);
    expect(found).toEqual(expect.arrayContaining(["trainer-drops-row 1", "trainer-crash 2", "content-dropped 3"]));
  });

  it("include a default column that `columns` switches off, and one that no row has", async () => {
    const row = { instruction: "a", input: "b", output: "c" };
    expect(await shown({}, [row], { columns: { prompt: "instruction", response: "output" } })).toEqual([
      "<s>Q: a\nA: ⟦c</s>⟧",
    ]);
    const found = await findings(project({}, [{ instruction: "a", output: "c" }], {}));
    expect(found.find(({ code }) => code === "trainer-crash").message).toContain('no column "input"');
  });

  it.each(["closing", "seeing"])("include the template %s, which does not fit the model", async (template) => {
    const { result, warnings } = await render(project({ template }, [chat("a", "b")]));
    expect([...warnings, ...result.problems].find(({ code }) => code === "trainer-template-misfit").at.line).toBe(3);
  });
});

describe("LLaMA-Factory's config", () => {
  const rows = [chat("a", "b")];

  it.each([
    [{ template: "lettres" }, 3, /no template "lettres".*letters/],
    [{ dataset: "rowz" }, 2, /no dataset "rowz".*rows/],
    [{ dataset_dir: "nowhere" }, 4, /no nowhere\/dataset_info.json/],
    [{ stage: "dpo" }, 2, /"ranking": true/],
    [{ stage: "kto" }, 4, /not kto/],
    [{ train_dataset: "a.yaml" }, 4, /v1 engine/],
    [{ template: "thrifty", train_on_prompt: true }, 4, /Remove train_on_prompt/],
    [{ val_size: 5 }, 4, /val_size/],
  ])("gives the line and the fix for %j", async (keys, line, words) => {
    const options = project(keys, rows);
    const { at, message, fix } = await refusal(options);
    expect(at).toEqual({ file: options.trainerConfig, line });
    expect(`${message} ${fix}`).toMatch(words);
  });

  it.each([
    ['{\n"rows": {\n"file_name": "rows.jsonl",\n}}', 4, /not JSON/],
    ['{\n"rows": {\n"file_name": "gone.jsonl"}}', 3, /gone.jsonl/],
    ['{"rows": {"file_name": "rows.jsonl", "formatting": "sharegpt",\n"tags": {"user_tag": "u"}}}', 2, /role_tag/],
  ])("gives the line of a fault in dataset_info.json", async (info, line, words) => {
    const { at, message } = await refusal(project({}, rows, info));
    expect(at).toEqual({ file: expect.stringMatching(/dataset_info\.json$/), line });
    expect(message).toMatch(words);
  });

  it.each(["computed", "subclassed"])("refuses the template %s by name, at its line", async (template) => {
    const { at, message } = await refusal(project({ template }, rows));
    const line = TEMPLATES.split("\n").findIndex((text) => text.includes(template)) + 1;
    expect(at).toEqual({ file: join(trainerFiles, "llamafactory/data/template.py"), line });
    expect(message).toContain(`"${template}"`);
  });

  it("refuses only the rows that need a tool format which is not known", async () => {
    const entry = { ...SHAREGPT, columns: { messages: "conversations", tools: "tools" } };
    const { lines, result } = await render(
      project({ tool_format: "novel" }, [...rows, { ...rows[0], tools: "[{}]" }], entry),
    );
    expect(lines).toHaveLength(1);
    expect(result.problems).toContainEqual(expect.objectContaining({ code: "trainer-row-unfollowed" }));
  });

  it("is not called exact with a key that is not followed", async () => {
    const { result } = await render(project({ lora_rank: 8, split_special_tokens: true, cutof_len: 9 }, rows));
    expect(result.trainer).toMatchObject({ exact: false, unfollowed_keys: ["split_special_tokens", "cutof_len"] });
  });
});
