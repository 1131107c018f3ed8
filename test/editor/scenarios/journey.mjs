// One new user's way through the product. Each step works on what the one before it made.
import assert from "node:assert/strict";

const clearNotifications = (editor) =>
  editor.host((vscode) => vscode.commands.executeCommand("notifications.clearAll"));

export default {
  "the extension's page shows the README, with no broken image": async (editor) => {
    await editor.host((vscode) => vscode.commands.executeCommand("extension.open", "tokenloom.tokenloom"));
    const page = editor.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
    await page.getByRole("heading", { name: "Limits" }).waitFor();
    assert.equal(await page.locator("img").count(), 0);
  },
  "a dataset is added and its report leads to a check, and the check to a clean copy": async (editor) => {
    editor.write(
      "my data/чат.json",
      `[${editor
        .read("samples/faulty.jsonl")
        .trim()
        .split("\n")
        .filter((line) => line.endsWith("}"))
        .join(",\n")}]`,
    );
    await editor.command("workbench.view.extension.tokenloom");
    await editor.command("tokenloom.addDataset", "my data/чат.json");
    await editor.menu(editor.treeItem("чат.json"), "Compute Token Statistics");
    await editor.pick("Built-in tokenizer");
    const report = await editor.webview("report");
    await editor.axe(report);
    await report.getByText("Check Dataset").last().click();
    await editor.notification("errors", "Clean Dataset…");
    await editor.start("Write a Clean Copy", "my data/clean.jsonl");
    await editor.notification(/Kept \d rows/);
  },
  "a tokenizer is trained, previews the clean rows and exports them": async (editor) => {
    await editor.rightClick("samples/corpus.jsonl", "Tokenloom", "Train Tokenizer…");
    await editor.option("Vocabulary size", "1000");
    await editor.pick("Chat tokens and template");
    await editor.quickInput("<|bot|>").waitFor();
    await editor.pick(/^\s*Train\s*$/);
    await editor.answer("Where to write");
    await editor.axe(await editor.webview("tokenizer"));

    await editor.open("my data/clean.jsonl");
    await editor.command("tokenloom.chooseTokenizer", "my data/clean.jsonl");
    await editor.pick("corpus-tokenizer");
    await editor.palette("Tokenloom: Preview Chat Template");
    const preview = await editor.webview("preview");
    await preview.locator(".token.added.trained", { hasText: "<|end|>" }).first().waitFor();
    await editor.axe(preview);

    await editor.command("tokenloom.exportTrainingData", "my data/clean.jsonl");
    await editor.pick(/^\s*Export\s*$/);
    await editor.answer("Where to write");
    await editor.notification("clean-tokenized", "Browse Rows");
    await editor.axe(await editor.webview("rows"));
    assert.equal(
      JSON.parse(editor.read("my data/clean-tokenized/tokenloom-manifest.json")).splits.train.num_sequences,
      editor.read("my data/clean.jsonl").trim().split("\n").length,
    );
  },
  "pairs are built": async (editor) => {
    await editor.command("tokenloom.buildPairs", "samples/comparisons.jsonl");
    await editor.quickInput("Why is the sky blue?").locator(".quick-input-box input").press("Enter");
    await editor.answer("Where to write");
    const view = await editor.webview("pairs");
    await view.getByRole("heading", { name: /pairs from/ }).waitFor();
    await editor.axe(view);
  },
  "the tokenizer is bundled with a model, and the bundle sends what training saw": async (editor) => {
    await editor.rightClick("samples/tiny.tflite", "Build Bundle…");
    await editor.pick("tokenizer.json");
    await editor.pick(".litertlm");
    await editor.pick("<s>");
    await editor.page
      .locator('.quick-input-widget:visible input[placeholder^="Choose the tokens that end"]')
      .press("Enter");
    await editor.pick("Write the .litertlm");
    await editor.answer("Where to write");
    const view = await editor.webview("bundle");
    await view.getByText("The device sends the same").waitFor();
    await clearNotifications(editor);
    await editor.command("tokenloom.bundles.focus");
    await editor.treeItem("tiny.litertlm").waitFor();
    await editor.review(view, "end", ["light"]);
  },
};
