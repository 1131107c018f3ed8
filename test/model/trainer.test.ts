import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { describe, expect, it } from "vitest";
import { checkJob, cleanJob } from "../../src/contracts/check";
import { tokenizeJob } from "../../src/contracts/prepare";
import { previewJob } from "../../src/contracts/preview";
import { statsJob } from "../../src/contracts/stats";
import { describeConfigJob, findConfigsJob } from "../../src/contracts/trainer-configs";
import { chat, dataFile, folderWith, PLAIN_TEMPLATE, render, trlFiles } from "../core/trainers/support";
import { readJsonl, scratchFile, scratchFolder } from "../support/files";
import { runJobHere } from "../support/job";

const MIX = `max_length: 16
assistant_only_loss: false
datasets:
  - path: json
    data_files: data/chat.jsonl
    split: train[1:3]
  - path: json
    data_files: data/text.jsonl
`;
const files = {
  "data/chat.jsonl": [chat("a", "b"), chat("c", "d"), chat("e", "word ".repeat(30)), chat("g", "h")],
  "data/text.jsonl": [{ text: "Some text" }, { text: "Some text" }],
};
const configWith = (text: string): string =>
  join(folderWith({ ...files, "configs/run.yaml": text }), "configs/run.yaml");
const run = async (job, options: object) => (await runJobHere(job, options)).result;

describe("a config's datasets", () => {
  it("are all read, from a folder above the config, and rows keep their own numbers", async () => {
    const { lines } = await render({ trainerConfig: configWith(MIX) });
    expect(lines.map(({ dataset, row }) => `${dataset} ${row}`)).toEqual([
      "data/chat.jsonl 2",
      "data/chat.jsonl 3",
      "data/text.jsonl 1",
      "data/text.jsonl 2",
    ]);
  });

  it("give stats, tokenize and render the same tokens", async () => {
    const trainerConfig = configWith(MIX);
    const ids = (await render({ trainerConfig })).lines.map(({ input_ids }) => input_ids);
    const { kept, datasets, at_max_length } = await run(statsJob, { trainerConfig });
    expect(kept).toMatchObject({ num_rows: 4, num_rows_cut: 1, total_tokens: ids.flat().length });
    expect([datasets.map(({ num_rows }) => num_rows), at_max_length.max_length]).toEqual([[2, 2], 16]);
    const out = join(scratchFolder(), "out.jsonl");
    expect(await run(tokenizeJob, { trainerConfig, out })).toMatchObject({
      num_truncated: 1,
      trainer: { name: "trl" },
    });
    expect(readJsonl(out).map(({ input_ids }) => input_ids)).toEqual(ids);
  });

  it("are checked with each finding at its own file and line", async () => {
    const { problems, num_instances } = await run(checkJob, {
      trainerConfig: configWith(MIX),
      only: ["too-long", "duplicate"],
    });
    const places = problems.map(({ code, at }) => `${code} ${/\w+\.jsonl$/.exec(at.file)}:${at.line}`).sort();
    expect([num_instances, places]).toEqual([4, ["duplicate text.jsonl:2", "too-long chat.jsonl:3"]]);
  });

  it("are cleaned one at a time, of the rows at which the trainer stops", async () => {
    const out = join(scratchFolder(), "out.jsonl");
    await expect(run(cleanJob, { trainerConfig: configWith(MIX), out })).rejects.toThrow(/2 datasets/);
    const data = dataFile([{ text: "Fine" }, { text: "Good" }, { text: 7 }]);
    expect((await run(cleanJob, { trainer: "trl", data, out })).num_dropped).toBe(1);
  });
});

describe("a config", () => {
  it("is beaten by a flag, and a flag that the trainer has no key for is refused", async () => {
    const trainerConfig = configWith(MIX);
    expect((await render({ trainerConfig, maxLength: 5 })).result.trainer.max_length).toBe(5);
    await expect(render({ trainerConfig, overflow: "drop" })).rejects.toThrow(/TRL cannot/);
  });

  it("is not called exact with a key that is not followed", async () => {
    const { result, warnings } = await render({
      trainerConfig: configWith(`${MIX}learning_rate: 1e-5\nmax_prompt_length: 8\n`),
    });
    expect(result.trainer).toMatchObject({ exact: false, unfollowed_keys: ["max_prompt_length"] });
    expect(warnings.find(({ code }) => code === "trainer-key-unfollowed").at.line).toBe(10);
  });

  it("is read again when it changes", async () => {
    const trainerConfig = configWith(MIX);
    await render({ trainerConfig });
    writeFileSync(
      trainerConfig,
      `\ufeff${readFileSync(trainerConfig, "utf8").replace("16", "7").replaceAll("\n", "\r\n")}`,
    );
    expect((await render({ trainerConfig })).result.trainer.max_length).toBe(7);
  });

  it.each([
    ["broken YAML", MIX.replace("    split", "\tsplit"), 6],
    ["a wrong type", MIX.replace("16", "long"), 1],
    ["a missing dataset", MIX.replace("text.jsonl", "gone.jsonl"), 8],
    ["a missing model", `${MIX}model_name_or_path: ./gone/model\n`, 9],
    ["a missing template", `${MIX}chat_template_path: gone.jinja\n`, 9],
  ])("with %s gives the file, the line and a fix, in jobs and to the editor", async (_, text, line) => {
    const trainerConfig = configWith(text);
    const problem = { at: { file: trainerConfig, line }, fix: expect.any(String) };
    await expect(render({ trainerConfig })).rejects.toMatchObject({ problem });
    expect((await run(describeConfigJob, { trainerConfig })).problems).toMatchObject([problem]);
  });

  it("is described and previewed from unsaved text", async () => {
    const options = { trainerConfig: configWith(MIX), trainerConfigSource: MIX.replace("16", "4") };
    const described = await run(describeConfigJob, options);
    expect(described).toMatchObject({
      trainer: "trl",
      maxLength: 4,
      datasets: [{ at: { line: 5 } }, { at: { line: 8 } }],
      problems: [],
    });
    const preview = await run(previewJob, { ...options, row: JSON.stringify(chat("a", "b")) });
    expect([preview.trainer.name, preview.sequences[0].kept]).toEqual(["trl", { start: 0, end: 4 }]);
  });

  it("is told from other YAML files, even with a broken line", async () => {
    const texts = {
      "trl.yaml": "model_name_or_path: a/b\ndataset_name: c/d\n\tbroken: [",
      "mlx.yaml": "model: a/b\ndata: here\niters: 5",
      "app.yaml": "model: user\ndata: here",
      "ci.yaml": "jobs: {}",
    };
    const folder = folderWith(texts);
    const { configs } = await run(findConfigsJob, {
      files: [...Object.keys(texts), "gone.yaml"].map((name) => join(folder, name)),
    });
    expect(configs.map(({ trainer }) => trainer)).toEqual(["trl", "mlx-lm"]);
  });
});

describe("a trainer's files", () => {
  const under = (prefix: string, version?: string) =>
    Object.fromEntries(Object.entries(trlFiles(version)).map(([name, text]) => [prefix + name, text]));
  const marked = () => ({
    trainer: "trl",
    data: dataFile([chat("Hi", "Hello")]),
    template: scratchFile("plain.jinja", PLAIN_TEMPLATE),
    trainerSet: { assistant_only_loss: true },
  });

  it("are found in a .venv above the config, in the active environment and in a checkout", async () => {
    const project = folderWith({ ...under(".venv/lib/python3.12/site-packages/"), "configs/run.yaml": "" });
    expect((await render({ ...marked(), trainerConfig: join(project, "configs/run.yaml") })).trained).toEqual([
      ["Hello"],
    ]);
    const python = { active: [folderWith(under("Lib/site-packages/"))], onPath: [] };
    expect((await render(marked(), { python })).trained).toEqual([["Hello"]]);
    const { "trl-1.20.0.dist-info/METADATA": _, ...source } = trlFiles();
    const { result } = await render({ ...marked(), trainerFiles: folderWith({ ...source, VERSION: "1.21.0.dev0\n" }) });
    expect(result.trainer.installed_version).toBe("1.21.0.dev0");
  });

  it("are read from a wheel, with a warning for a version that is not tested", async () => {
    const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
    for (const [name, text] of Object.entries(trlFiles("0.9.0"))) await zip.add(name, new TextReader(text));
    const { trained, warnings } = await render({
      ...marked(),
      trainerFiles: scratchFile("trl-0.9.0-py3-none-any.whl", await zip.close()),
    });
    expect(trained).toEqual([["Hello"]]);
    expect(warnings.find(({ code }) => code === "trainer-version-untested").message).toContain("TRL 0.9.0");
    await expect(render({ ...marked(), trainerFiles: scratchFile("cut.whl", "PK") })).rejects.toThrow(
      /wheel cannot be read/,
    );
  });
});
