import assert from "node:assert/strict";
import { chat, jsonl, QWEN3, several } from "../rows.mjs";

const tile = (view, label) =>
  view.locator(".tile", { has: view.getByText(label, { exact: true }) }).locator(".tile-value");

async function type(view, label, text) {
  const field = view.locator("vscode-text-field", { hasText: label }).locator("input");
  await field.fill(text);
  await field.press("Enter");
}

export default {
  "weights and the budget move the mix, which is written as shown and saved as a recipe": async (editor) => {
    editor.copy(QWEN3, "model");
    const small = several(20, (number) => chat(`Double ${number}.`, `It is ${2 * number}.`));
    editor.write("small.jsonl", jsonl([...small, small[0]]));
    editor.write("large.jsonl", jsonl(several(100, (number) => chat(`Tale ${number}?`, "Once more. ".repeat(number)))));
    await editor.command("tokenloom.mixDatasets", "small.jsonl", "large.jsonl");
    await editor.pick(/^\s*model\s*$/);
    const view = await editor.webview("report");
    await tile(view, "Rows").getByText("121").waitFor();

    await view.getByText("Options…", { exact: true }).click();
    await editor.pick("Faults to drop");
    await editor.quickInput("Faults to drop").locator(".quick-input-box input").fill("duplicate");
    await editor.pick(/^duplicate$/);
    await editor.quickInput().getByRole("button", { name: "OK" }).click();
    await editor.pick("Apply");
    await view.getByText("1 dropped").waitFor();

    await view.getByRole("button", { name: "Rows", exact: true }).click();
    await view.getByRole("slider", { name: "Weight of small.jsonl" }).fill("50");
    await type(view, "Weight of large.jsonl", "50");
    await tile(view, "Rows").getByText("40").waitFor();
    await type(view, "Budget in rows", "120");
    await view.getByText("small.jsonl must give 60 rows and can give 20.").waitFor();
    await editor.screenshot("short");
    await view.getByText("Allow 3 Repeats").click();
    await view.getByText("3.00×").waitFor();
    assert.equal(await tile(view, "Steps").innerText(), "15");
    await editor.review(view, "mix");

    await view.getByText("Write Mix…").click();
    await editor.answer("Where to write");
    await editor.answer("Name the recipe", "even");
    await editor.notification('Saved the recipe "even"');
    const sources = editor
      .read("mix.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).mix_source);
    assert.deepEqual([sources.length, sources.filter((name) => name === "small.jsonl").length], [120, 60]);
    assert.deepEqual(JSON.parse(editor.read("tokenloom.json")).recipes.even, {
      job: "mix",
      tokenizer: "./model",
      data: [
        { data: "./small.jsonl", weight: 50 },
        { data: "./large.jsonl", weight: 50 },
      ],
      by: "rows",
      budget: 120,
      maxRepeats: 3,
      drop: ["duplicate"],
      out: "./mix.jsonl",
    });
  },
  "sources that cannot go together are named": async (editor) => {
    const pair = (number) => ({ prompt: `Double ${number}.`, chosen: ` ${2 * number}`, rejected: " No." });
    editor.write("pairs.jsonl", jsonl(several(5, pair)));
    await editor.command("tokenloom.compareDatasets", "small.jsonl", "pairs.jsonl");
    await (await editor.webview("report")).getByText("These sources cannot go into one mix").waitFor();
  },
  "a plan gives the steps of a dataset, and of a trainer's config at once": async (editor) => {
    await editor.rightClick("mix.jsonl", "Tokenloom", "Plan a Run…");
    await editor.option("Batch size", "4");
    await editor.option("Tokens per second", "100");
    await editor.pick(/^\s*Plan\s*$/);
    const view = await editor.webview("plan");
    await view.getByText(/^30 steps of [\d,]+ tokens, in/).waitFor();
    await editor.review(view, "plan", ["dark", "light"]);
    await editor.reset();

    editor.write("run.yaml", "model_name_or_path: model\ndatasets:\n  - path: json\n    data_files: mix.jsonl\n");
    await editor.open("run.yaml");
    await editor.page.locator(".codelens-decoration a", { hasText: "Plan" }).click();
    // TRL's defaults are 3 epochs of batches of 8.
    await (await editor.webview("plan")).getByText(/^45 steps of/).waitFor();
  },
};
