import assert from "node:assert/strict";
import { chat, jsonl, QWEN3 } from "../rows.mjs";

const CONFIG = "configs/sft.yaml";

const row = (number, length) => chat(`Question ${number}?`, "word ".repeat(length).trim());
const lens = (editor, text) => editor.page.locator(".codelens-decoration a", { hasText: text }).first();

/** Replaces a text in the config's editor, and does not save. */
const edit = (editor, before, after) =>
  editor.host(
    async (vscode, [path, before, after]) => {
      const document = await vscode.workspace.openTextDocument(path);
      const start = document.getText().indexOf(before);
      const change = new vscode.WorkspaceEdit();
      const range = new vscode.Range(document.positionAt(start), document.positionAt(start + before.length));
      change.replace(document.uri, range, after);
      await vscode.workspace.applyEdit(change);
    },
    [editor.path(CONFIG), before, after],
  );

const finding = (editor, line, pattern) =>
  editor.until(async () => {
    const all = await editor.host(
      (vscode, path) =>
        vscode.languages.getDiagnostics(vscode.Uri.file(path)).map((it) => `${it.range.start.line + 1} ${it.message}`),
      editor.path(CONFIG),
    );
    assert.ok(
      all.some((text) => text.startsWith(`${line} `) && pattern.test(text)),
      all.join("\n"),
    );
    return true;
  });

export default {
  "an open config gets its figures, which lead to the report": async (editor) => {
    editor.copy(QWEN3, "model");
    editor.write("data/short.jsonl", jsonl([1, 2, 3, 4].map((number) => row(number, 5))));
    editor.write("data/long.jsonl", jsonl([row(5, 5), row(6, 200)]));
    editor.write("compose.yaml", "services:\n  web:\n    image: nginx\n");
    editor.write(
      CONFIG,
      `model_name_or_path: model
max_length: 64
datasets:
  - path: json
    data_files: data/short.jsonl
  - path: json
    data_files: data/long.jsonl
learning_rate: 2.0e-5
`,
    );
    // The workspace's own length must not beat the config's.
    editor.write("tokenloom.json", JSON.stringify({ defaults: { tokenizer: "./model", maxLength: 4096 } }));
    await editor.open(CONFIG);
    await lens(editor, /6 rows · \d+ trained tokens · 1 cut/).click();
    const view = await editor.webview("report");
    await view.getByText("16.7% of rows are cut at 64 tokens").waitFor();
    await view.getByText(/^TRL \d/).waitFor();
    assert.equal(await view.getByRole("table", { name: "Datasets" }).locator("tbody tr").count(), 2);
    await editor.review(view, "report", ["dark", "light"]);
  },
  "the preview follows unsaved edits, and shows two trainers": async (editor) => {
    await editor.rightClick(CONFIG, "Tokenloom", "Preview Chat Template");
    const view = await editor.webview("preview");
    await view.locator(".tokens", { hasText: "Question 1?" }).waitFor();
    await view.getByRole("button", { name: "Next row" }).click();
    await view.locator(".tokens", { hasText: "Question 2?" }).waitFor();
    await edit(editor, "max_length: 64", "max_length: 12");
    await view.getByText("The cut at 12 removes").waitFor();
    await lens(editor, "Save and Count Tokens").waitFor();
    await edit(editor, "max_length: 12", "max_length: 64");
    await view.getByRole("button", { name: /^Compare with/ }).click();
    await editor.pick("Another Trainer…");
    await editor.pick("Unsloth");
    await view.getByText(/^Unsloth \d/).waitFor();
    const [trl, unsloth] = [0, 1].map((index) => view.locator(".column").nth(index).locator(".tokens .trained"));
    assert.match((await trl.allInnerTexts()).join(""), /Question/);
    assert.doesNotMatch((await unsloth.allInnerTexts()).join(""), /Question/);
    await editor.review(view, "two", ["dark", "light"]);
  },
  "a finding stands on its key's line": async (editor) => {
    await editor.open(CONFIG);
    await lens(editor, "Preview").waitFor();
    await edit(editor, "data/long.jsonl", "data/gone.jsonl");
    await finding(editor, 7, /gone\.jsonl.*\n./s);
    await edit(editor, "data/gone.jsonl", "data/long.jsonl");
    await edit(editor, "learning_rate", "sample_twice");
    await finding(editor, 8, /sample_twice/);
    await lens(editor, "not exact").waitFor();
    await edit(editor, "max_length: 64", "max_length: 64: 1");
    await finding(editor, 2, /cannot be read.*\nMend/s);
  },
  "the tree lists the config with its datasets, and the CodeLens checks them all": async (editor) => {
    await editor.command("tokenloom.configs.focus");
    await editor.treeItem("sft.yaml").locator(".monaco-tl-twistie").click();
    const view = editor.page.locator(".pane", { hasText: "Trainer Configs" });
    assert.equal(await view.getByText("compose.yaml").count(), 0);
    await view.getByRole("treeitem").filter({ hasText: "long.jsonl" }).click();
    await (await editor.webview("rows")).getByText("Question 6?").waitFor();
    await editor.open(CONFIG);
    await lens(editor, "Check").click();
    await editor.notification("in 6 rows of sft.yaml");
    await editor.screenshot("tree");
  },
  "with no trainer, the report offers the choice": async (editor) => {
    await editor.command("tokenloom.computeStatistics", "data/long.jsonl");
    const view = await editor.webview("report");
    await view.getByText("trainers differ: choose yours").click();
    await editor.pick("mlx-lm");
    await view.getByText(/^mlx-lm \d/).waitFor();
    assert.equal(JSON.parse(editor.read("tokenloom.json")).defaults.trainer, "mlx-lm");
  },
  "a config can serve the whole workspace": async (editor) => {
    await editor.rightClick(CONFIG, "Tokenloom", "Use This Config for the Workspace");
    await editor.notification("sft.yaml now gives");
    assert.deepEqual(JSON.parse(editor.read("tokenloom.json")).defaults, { trainerConfig: `./${CONFIG}` });
    await editor.command("tokenloom.previewTemplate", "data/long.jsonl");
    await (await editor.webview("preview")).getByText("at most 64 tokens").waitFor();
  },
};
