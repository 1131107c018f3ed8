// What is chosen stays chosen, is shown where it acts, and follows the data.
import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { alpacaRow, chat, GEMMA3, jsonl, QWEN3, several, toolRow, turn } from "../rows.mjs";

const project = (editor, content) => editor.write("tokenloom.json", JSON.stringify(content, null, 2));
const statusBar = (editor) => editor.page.locator('.statusbar-item[id$="tokenloom.model"]');
const dismiss = (editor, text) => editor.quickInput(text).locator("input:focus").press("Escape");

export default {
  "an export's choices are checked as they are typed, and survive a cancel and an error": async (editor) => {
    editor.copy(QWEN3, "qwen3");
    editor.copy(GEMMA3, "gemma3");
    editor.write(
      "talk.jsonl",
      jsonl([...several(3, (number) => chat(`Count to ${number}.`, "Done.")), chat("Count to 1.", "Done.")]),
    );
    project(editor, {
      defaults: { tokenizer: "./gemma3" },
      datasets: [{ data: "./talk.jsonl", tokenizer: "./qwen3" }],
    });
    await editor.open("talk.jsonl");
    await editor.inView(statusBar(editor).getByText("qwen3"));
    await editor.command("tokenloom.exportTrainingData", "talk.jsonl");
    for (const label of ["Tokenizer", "Packing"]) await editor.inView(editor.line(label));
    await editor.option("Maximum length", "2k");
    await editor.option("Validation split", "5");
    await editor.inView(editor.quickInput().getByText("such as 5% or 0.05: at least 0% and at most 50%"));
    await editor.answer("such as 5%", "1%");
    await dismiss(editor, "1% of the rows");
    await editor.command("tokenloom.exportTrainingData", "talk.jsonl");
    await editor.line("Maximum length").getByText("2,048").waitFor();
    await editor.start("Export");
    const message = await editor.notification("the validation split is empty", "Change Options…");
    assert.doesNotMatch(message, /--\w/);
    await editor.option("Validation split", "");
    await editor.line("Maximum length").getByText("2,048").waitFor();
    await editor.start("Export");
    await editor.notification("talk-tokenized (qwen3)");
  },

  "tokenized data is read with the tokenizer of its manifest, wherever it has been moved": async (editor) => {
    renameSync(editor.path("talk-tokenized"), editor.path("moved"));
    await editor.command("tokenloom.browseRows", "moved");
    const frame = await editor.webview("rows");
    await frame.getByRole("button", { name: "As the Model Sees It" }).click();
    await editor.inView(frame.locator(".tokens", { hasText: "Count to 1." }));
  },

  "a clean copy and a renamed file keep their settings": async (editor) => {
    await editor.command("tokenloom.cleanDataset", "talk.jsonl");
    await editor.inView(editor.line("duplicate").getByText("Drop 1 row"));
    await editor.start("Write a Clean Copy");
    await editor.notification("Kept 3 rows");
    const moves = [
      ["talk.clean.jsonl", "copy.jsonl"],
      ["talk.jsonl", "renamed.jsonl"],
    ];
    for (const [from, to] of moves) {
      await editor.host(
        (vscode, paths) => {
          const edit = new vscode.WorkspaceEdit();
          edit.renameFile(...paths.map((path) => vscode.Uri.file(path)));
          return vscode.workspace.applyEdit(edit);
        },
        [editor.path(from), editor.path(to)],
      );
      await editor.reset();
      await editor.inView(statusBar(editor).getByText("gemma3"));
      await editor.open(to);
      await editor.inView(statusBar(editor).getByText("qwen3"));
    }
    assert.equal(JSON.parse(editor.read("tokenloom.json")).datasets[0].data, "./renamed.jsonl");
  },

  "side by side, refused rows and an unusable dataset are named, and two tokenizers give no shares": async (editor) => {
    const twice = { messages: [turn("user", "Hi."), turn("user", "Hello?"), turn("assistant", "Yes.")] };
    editor.write("some.jsonl", jsonl([twice, twice, chat("Hi.", "Hello.")]));
    editor.write("alpaca.jsonl", jsonl(several(3, alpacaRow)));
    editor.write("empty.jsonl", "");
    await editor.command("tokenloom.compareDatasets", "some.jsonl", "empty.jsonl", "alpaca.jsonl");
    const frame = await editor.webview("report");
    for (const text of [
      "some.jsonl: The lengths leave out 2 of 3 rows",
      "empty.jsonl is left out",
      "without the 2 rows left out",
    ])
      await editor.inView(frame.getByText(text));
    await editor.review(frame, "mix", ["light", "narrow"]);
    await editor.reset();
    await editor.command("tokenloom.compareDatasets", "alpaca.jsonl", "renamed.jsonl");
    const mixed = await editor.webview("report");
    await editor.inView(mixed.getByText("counted with different tokenizers"));
    assert.equal(await mixed.getByText("Share of").count(), 0);
  },

  "a folder's report says which split it read, and leads to another": async (editor) => {
    editor.write("set/train-00000-of-00001.jsonl", jsonl(several(4, alpacaRow)));
    editor.write("set/test-00000-of-00001.jsonl", jsonl(several(2, alpacaRow)));
    await editor.command("tokenloom.computeStatistics", "set");
    const frame = await editor.webview("report");
    await editor.inView(frame.getByText("Only the train split is read"));
    await frame.getByRole("button", { name: "Choose Split…" }).click();
    await editor.answer("The split to read", "test");
    await editor.until(
      async () =>
        (await (await editor.webview("report")).locator(".tile-value").first().innerText({ timeout: 1000 })) === "2",
    );
  },

  "with no chat template, a report does not claim to show what the model sees": async (editor) => {
    editor.copy("test/features/bundle/goldens/small.model", "bare/tokenizer.model");
    await editor.command("tokenloom.chooseTokenizer", "alpaca.jsonl");
    await editor.pick("bare");
    await editor.open("alpaca.jsonl");
    await editor.inView(statusBar(editor).getByText("bare"));
    await editor.command("tokenloom.computeStatistics", "alpaca.jsonl");
    const frame = await editor.webview("report");
    await editor.inView(frame.getByRole("button", { name: "Choose Chat Template…" }));
    assert.equal(await frame.getByText("as the model sees them").count(), 0);
  },

  "a clean copy that would hold no row is refused, with the remedy": async (editor) => {
    editor.write("tools.jsonl", jsonl(several(3, toolRow)));
    project(editor, { defaults: { tokenizer: "./qwen3" } });
    await editor.inView(statusBar(editor).getByText("qwen3"));
    await editor.command("tokenloom.cleanDataset", "tools.jsonl");
    await editor.start("Write a Clean Copy");
    await editor.notification("Every row would be dropped", "Convert Dataset…");
    await editor.quickInput("Convert tools.jsonl").waitFor();
  },

  "a check says which set it remembers and which codes are off, and does without a set that has moved": async (
    editor,
  ) => {
    editor.write("exam.jsonl", '{"aufgabe": "Count to 2."}\n');
    await editor.setting("tokenloom.check.ignore", ["mojibake"]);
    await editor.command("tokenloom.checkOverlap", "copy.jsonl");
    await editor.pick("exam.jsonl");
    await editor.pick("aufgabe");
    await editor.notification("Checked against exam.jsonl. Turned off: mojibake.");
    await editor.reset();
    renameSync(editor.path("exam.jsonl"), editor.path("exam-2.jsonl"));
    await editor.command("tokenloom.checkDataset", "copy.jsonl");
    await editor.notification("exam.jsonl has moved");
    assert.doesNotMatch(await editor.notification("3 rows of copy.jsonl"), /against/);
    await editor.command("tokenloom.clearProblems");
  },

  "columns whose names hold a dot can be mapped": async (editor) => {
    editor.write("dotted.jsonl", jsonl([{ "a.first": "Why?", "a.second": "Because." }]));
    await editor.command("tokenloom.computeStatistics", "dotted.jsonl");
    await editor.page.getByPlaceholder("Their columns are a.first, a.second").waitFor();
    await editor.pick("Question and answer");
    await editor.pick("a.first");
    await editor.pick("a.second");
    await editor.inView((await editor.webview("report")).getByText("Every row fits"));
  },

  "any job runs from the list of its options": async (editor) => {
    await editor.command("tokenloom.runJob", "copy.jsonl");
    await editor.pick("render");
    await editor.option("Row", "2");
    await editor.pick(/^\s*Run\s*$/);
    await editor.notification("Ran render on copy.jsonl");
    const shown = await editor.host((vscode) => vscode.window.activeTextEditor.document.getText());
    assert.match(JSON.parse(shown).text, /^<\|im_start\|>user\nCount to 2/);
  },

  "a typo in tokenloom.json costs only its own setting, and no answer is asked for in vain": async (editor) => {
    project(editor, { defaults: { tokenizer: "./qwen3", maxLenght: 64 } });
    await statusBar(editor).locator(".codicon-warning").waitFor();
    await editor.command("tokenloom.computeStatistics", "some.jsonl");
    await editor.notification("maxLenght");
    await editor.inView((await editor.webview("report")).getByRole("button", { name: "qwen3" }));
    await editor.reset();
    await statusBar(editor).click();
    await editor.notification("tokenloom.json:4", "Go to Line");
    assert.equal(await editor.quickInput().count(), 0);
  },
};
