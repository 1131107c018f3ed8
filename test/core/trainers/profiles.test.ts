// The peers suite compares these profiles with the real trainers. Here each rule is seen once, with no Python.
import { describe, expect, it } from "vitest";
import { checkJob } from "../../../src/contracts/check";
import { statsJob } from "../../../src/contracts/stats";
import { answerOf } from "../../../src/measures/answer";
import { scratchFile } from "../../support/files";
import { runJobHere } from "../../support/job";
import { chat, dataFile, folderWith, PLAIN_TEMPLATE, render, trlFiles } from "./support";

const exchange = chat("Hi", "Hello", "Again", "Sure");
const pair = {
  prompt: chat("Hi").messages,
  chosen: [{ role: "assistant", content: "Yes" }],
  rejected: [{ role: "assistant", content: "No" }],
};
const check = async (options: object) => (await runJobHere(checkJob, options)).result;

describe("TRL", () => {
  const trl = (rows: object[], trainerSet = {}, more = {}) =>
    render({ trainer: "trl", data: dataFile(rows), trainerSet, ...more });

  it("trains every token, and cuts at 1,024", async () => {
    const { lines, result } = await trl([exchange, chat("word ".repeat(2000), "Done")]);
    expect(lines.map(({ assistant_mask }) => assistant_mask.includes(0))).toEqual([false, false]);
    expect(lines[1].input_ids).toHaveLength(1024);
    expect(result.trainer).toMatchObject({ name: "trl", version: "1.20.0", exact: true, max_length: 1024 });
  });

  it("takes its own marked template for assistant_only_loss, and drops a row whose answer is cut", async () => {
    const more = {
      template: scratchFile("plain.jinja", PLAIN_TEMPLATE),
      trainerFiles: folderWith(trlFiles()),
      maxLength: 40,
    };
    const { lines, trained, result } = await trl(
      [exchange, chat("word ".repeat(50), "Done")],
      { assistant_only_loss: true },
      more,
    );
    expect([lines[0].text.slice(0, 6), trained]).toEqual(["user>\n", [["Hello", "Sure"]]]);
    expect([result.num_dropped, result.problems[0].code, result.problems[0].at.row]).toEqual([
      1,
      "trainer-drops-row",
      2,
    ]);
  });

  it("says how to get its files when it needs them, and that it stops at a template that it cannot mark", async () => {
    const missing = trl([exchange], { assistant_only_loss: true });
    await expect(missing).rejects.toMatchObject({
      problem: { code: "trainer-files-missing", fix: expect.stringContaining("pip download") },
    });
    await expect(
      trl([exchange], { assistant_only_loss: true }, { trainerFiles: folderWith(trlFiles()) }),
    ).rejects.toThrow(/TRL will stop/);
  });

  it("trains the line break after a pair's answer, and drops a pair whose prompt fills the length", async () => {
    const { trained, result } = await trl([pair, { ...pair, prompt: chat("word ".repeat(40)).messages }], {
      max_length: 30,
    });
    expect([trained, result.num_dropped]).toEqual([[["Yes<|im_end|>\n"], ["No<|im_end|>\n"]], 1]);
  });

  it("splits a long row under bfd_split, and masks each part's first token", async () => {
    const { lines } = await trl([{ text: "word ".repeat(24) }], {
      packing: true,
      packing_strategy: "bfd_split",
      max_length: 10,
    });
    expect(lines.map(({ assistant_mask: mask }) => [mask.length, mask[0]])).toEqual([
      [10, 0],
      [10, 0],
      [6, 0],
    ]);
  });

  it.each([
    ["Alpaca rows", { instruction: "Add", input: "", output: "3" }],
    ["a string prompt with lists", { ...pair, prompt: "Hi" }],
    ["rows of no known shape", { question: "Why" }],
  ])("is said to stop at %s", async (_, row) => {
    const { counts, problems } = await check({ trainer: "trl", data: dataFile([row]) });
    expect(counts).toEqual({ "trainer-crash": 1 });
    expect(problems[0]).toMatchObject({ message: expect.stringContaining("TRL 1.20.0 will stop"), at: { line: 1 } });
  });

  it("keeps ShareGPT's roles, which is an error where the template then writes nothing", async () => {
    const template = scratchFile(
      "known.jinja",
      "{% for m in messages if m.role in ['user', 'assistant'] %}{{ m.content }}{% endfor %}",
    );
    const data = dataFile([
      {
        conversations: [
          { from: "human", value: "Hi" },
          { from: "gpt", value: "Hello" },
        ],
      },
    ]);
    const { problems } = await check({
      trainer: "trl",
      template,
      data,
      only: ["trainer-drops-row", "no-trained-tokens", "prompts-trained"],
    });
    expect(problems).toMatchObject([{ code: "trainer-drops-row", severity: "error" }]);
  });

  it("is said to train on prompts only while no key says so", async () => {
    const data = dataFile([exchange]);
    expect((await check({ trainer: "trl", data })).counts).toEqual({ "prompts-trained": 1 });
    expect((await check({ trainer: "trl", data, trainerSet: { assistant_only_loss: false } })).counts).toEqual({});
  });

  it("is said to train with another template than the served one", async () => {
    const trainerSet = { assistant_only_loss: false, chat_template_path: scratchFile("plain.jinja", PLAIN_TEMPLATE) };
    expect((await check({ trainer: "trl", data: dataFile([exchange]), trainerSet })).counts).toHaveProperty(
      "trainer-template-differs",
      1,
    );
  });
});

describe("mlx-lm", () => {
  it("trains the last message with mask_prompt, and puts a completion through the template", async () => {
    const options = { trainer: "mlx-lm", trainerSet: { mask_prompt: true } };
    expect((await render({ ...options, data: dataFile([exchange]) })).trained).toEqual([["Sure<|im_end|>\n"]]);
    const { lines } = await render({ ...options, data: dataFile([{ prompt: "Hi", completion: "Yes" }]) });
    expect(lines[0].text).toBe("<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nYes<|im_end|>\n");
  });
});

describe("Unsloth", () => {
  const unsloth = async (trainerSet: object) =>
    (await render({ trainer: "unsloth", data: dataFile([exchange]), trainerSet })).trained;

  it("finds its markers in the template, or takes them as typed in a shell", async () => {
    const answers = [["Hello<|im_end|>", "Sure<|im_end|>"]];
    expect(await unsloth({})).toEqual(answers);
    expect(
      await unsloth({ instruction_part: "<|im_start|>user\\n", response_part: "<|im_start|>assistant\\n" }),
    ).toEqual(answers);
  });

  it("looks for the last answer after the cut", async () => {
    expect(await unsloth({ last_response_only: true })).toEqual([["Sure<|im_end|>"]]);
    expect(await unsloth({ last_response_only: true, max_seq_length: 14 })).toEqual([["Hello<|im_end|>"]]);
  });

  it("drops every row when the marker is another model's", async () => {
    expect(await unsloth({ instruction_part: "[INST]", response_part: "[/INST]" })).toEqual([]);
    const trainerSet = { instruction_part: "[INST]", response_part: "[/INST]" };
    const { result } = await runJobHere(statsJob, { trainerSet, data: dataFile([exchange]) });
    expect(answerOf(result, undefined)).toMatch(/Unsloth \S+ drops 1 row of 1\.$/);
  });
});
