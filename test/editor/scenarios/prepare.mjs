import assert from "node:assert/strict";
import { existsSync } from "node:fs";

const manifestOf = (editor, path) => JSON.parse(editor.read(path));

export default {
  "a tokenizer is trained from the Explorer, and shows its curve and playground": async (editor) => {
    editor.write("corpus.jsonl", editor.read("samples/corpus.jsonl"));
    await editor.rightClick("corpus.jsonl", "Tokenloom", "Train Tokenizer…");
    await editor.option("Vocabulary size", "600");
    await editor.pick("Chat tokens and template");
    await editor.quickInput("<|bot|>").waitFor();
    await editor.screenshot("settings");
    await editor.pick(/^\s*Train\s*$/);
    await editor.answer("Where to write");
    const view = await editor.webview("tokenizer");
    await view.getByText("603 tokens", { exact: true }).waitFor();
    await view.getByRole("slider").press("ArrowLeft");
    await view.getByText(/^A vocabulary of 500: .* more tokens than at 600\.$/).waitFor();
    await view.locator(".token").first().waitFor();
    await editor.review(view, "playground");
    await view.getByLabel("Text to tokenize").fill("<|user|> the");
    await view.getByText("2 tokens", { exact: true }).waitFor();
    await view.locator(".token.added").click();
    await view.getByText("id 600").waitFor();
    await view.getByRole("button", { name: "Train at 500…" }).click();
    await editor.quickInput("Vocabulary size").getByText("500", { exact: true }).waitFor();
    await editor.page.keyboard.press("Escape");
    const path = "corpus-tokenizer/tokenizer.json";
    const trained = JSON.parse(editor.read(path));
    editor.write(path, JSON.stringify({ ...trained, model: { ...trained.model, merges: [] } }));
    await view.getByText("5 tokens", { exact: true }).waitFor();
    editor.write(path, JSON.stringify(trained));
  },
  "the new tokenizer is in the tree, and works in the report and the preview": async (editor) => {
    await editor.command("workbench.view.extension.tokenloom");
    await editor.treeItem("corpus-tokenizer").waitFor();
    const messages = [
      { role: "user", content: "Why does ice float?" },
      { role: "assistant", content: "Water spreads out as it freezes." },
    ];
    editor.write("talk.jsonl", `${JSON.stringify({ messages })}\n`.repeat(40));
    await editor.command("tokenloom.computeStatistics", "talk.jsonl");
    await editor.pick("corpus-tokenizer");
    await (await editor.webview("report")).getByText("corpus-tokenizer").first().waitFor();
    await editor.open("talk.jsonl");
    await editor.command("tokenloom.previewTemplate", "talk.jsonl");
    await (await editor.webview("preview")).locator(".token.added.trained", { hasText: "<|end|>" }).waitFor();
    await editor.screenshot("report-and-preview");
  },
  "training data is exported packed, with a validation split": async (editor) => {
    await editor.command("tokenloom.exportTrainingData", "talk.jsonl");
    await editor.option("Maximum length", "256");
    await editor.pick("Packing");
    await editor.quickInput("Best fit").waitFor();
    await editor.option("Validation split", "10%");
    await editor.quickInput("10% of the rows").waitFor();
    await editor.screenshot("export");
    await editor.pick(/^\s*Export\s*$/);
    await editor.answer("Where to write");
    await editor.notification("to talk-tokenized", "Browse Rows");
    await editor.webview("rows");
    const { splits, options } = manifestOf(editor, "talk-tokenized/tokenloom-manifest.json");
    assert.deepEqual([splits.train.num_sequences, splits.validation.num_sequences, options.pack], [36, 4, true]);
  },
  "a shard is prepared from a column that the user picks": async (editor) => {
    editor.write("pages.jsonl", editor.read("corpus.jsonl").replaceAll('{"text"', '{"body"'));
    await editor.open("pages.jsonl");
    await editor.palette("Tokenloom: Prepare Shard and Tokenizer…");
    await editor.option("Rows in a shard", "30");
    await editor.option("Shard index", "1");
    await editor.pick(/^\s*Prepare\s*$/);
    await editor.answer("Where to write");
    await editor.pick("body");
    assert.match(await editor.notification("Prepared 18 rows"), /last shard/);
    await (await editor.webview("tokenizer")).getByText("The corpus was too small").waitFor();
    await editor.screenshot("prepared");
    assert.ok(existsSync(editor.path("pages-shard-1/prepared_dataset/state.json")));
  },
  "tokenizers are compared from the tree, script by script": async (editor) => {
    await editor.command("workbench.view.extension.tokenloom");
    await editor.menu(editor.treeItem("corpus-tokenizer"), "Compare Tokenizers…");
    await editor.pick(/corpus\.jsonl/);
    await editor.pick("prepared_tokenizer");
    await editor.pick("Built-in tokenizer");
    await editor.screenshot("choose");
    await editor.quickInput().getByRole("button", { name: "OK" }).click();
    const view = await editor.webview("comparison");
    await view.getByText(/^Of your own, (corpus-|prepared_)tokenizer needs the fewest tokens/).waitFor();
    await view.getByText("Cyrillic").first().waitFor();
    await editor.review(view, "comparison");
    await view.getByRole("button", { name: "prepared_tokenizer" }).first().click();
    await (await editor.webview("tokenizer")).locator(".token").first().waitFor();
  },
};
