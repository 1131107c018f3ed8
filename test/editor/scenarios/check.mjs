import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { chat, jsonl, turn } from "../rows.mjs";

const FAULTY = "samples/faulty.jsonl";
const texts = (...rows) => rows.map((text) => `{"text": "Row ${text} of the set."}\n`).join("");

/** Each of our diagnostics as "LINE CODE". */
const problems = (editor) =>
  editor.host((vscode) =>
    vscode.languages
      .getDiagnostics()
      .flatMap(([, diagnostics]) => diagnostics.filter(({ source }) => source === "Tokenloom"))
      .map(({ range, code }) => `${range.start.line + 1} ${code}`),
  );

async function quickFix(editor, line, title) {
  await editor.host(async (vscode, line) => {
    const { document } = vscode.window.activeTextEditor;
    const { range } = vscode.languages
      .getDiagnostics(document.uri)
      .find((found) => found.source === "Tokenloom" && found.range.start.line === line - 1);
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(range.start, range.start) });
    void vscode.commands.executeCommand("editor.action.quickFix");
  }, line);
  const item = editor.page.locator(".action-widget .monaco-list-row", { hasText: title });
  await item.waitFor();
  await editor.screenshot(`fix-${line}`);
  // The menu ignores the mouse until it has moved.
  await item.hover({ force: true });
  await item.click({ force: true });
}

export default {
  "problems stand on their values, and quick fixes mend them": async (editor) => {
    await editor.setting("tokenloom.defaultTokenizer", "built-in");
    await editor.setting("files.autoSave", "off");
    editor.write("mine.jsonl", editor.read(FAULTY));
    await editor.open("mine.jsonl");
    await editor.rightClick("mine.jsonl", "Tokenloom", "Check Dataset");
    await editor.notification("4 errors and 5 warnings in 12 rows");
    await editor.page.locator(".markers-panel", { hasText: 'The role "human" is unknown' }).waitFor();
    for (const theme of ["light", "dark"]) {
      await editor.theme(theme);
      await editor.screenshot(`problems-${theme}`);
    }
    await quickFix(editor, 2, 'Change to "user"');
    await editor.until(async () => !(await problems(editor)).includes("2 unknown-role"));
    await quickFix(editor, 4, "Delete the repeated row");
    await editor.until(async () => (await problems(editor)).includes("4 mojibake"));
    await quickFix(editor, 4, "Decode the text again");
    await editor.until(async () => !(await problems(editor)).includes("4 mojibake"));
    await editor.host(async (vscode) => {
      const text = vscode.window.activeTextEditor;
      await text.edit((edit) => edit.insert(new vscode.Position(11, 0), "{oops\n"));
      await text.document.save();
    });
    await editor.until(async () => (await problems(editor)).includes("12 invalid-json"));
    assert.match(editor.read("mine.jsonl"), /"user", "content": "What is a prime.*Un café, s’il vous plaît/s);
    await quickFix(editor, 3, "Turn off empty-assistant-turn");
    await editor.until(async () => !(await problems(editor)).includes("3 empty-assistant-turn"));
    await editor.palette("Tokenloom: Clear Dataset Problems");
    await editor.until(async () => (await problems(editor)).length === 0);
  },
  "a fix mends every turn of its rows, and a finding comes back with an undo": async (editor) => {
    const row = (name) => ({ messages: [turn("human", `Who is ${name}?`), turn("gpt", `${name} is a friend.`)] });
    editor.write("roles.json", JSON.stringify(["Ada", "Bo"].map(row), null, 2));
    await editor.open("roles.json");
    await editor.command("tokenloom.checkDataset");
    const numFound = async () => (await problems(editor)).filter((found) => found.endsWith("unknown-role")).length;
    await editor.until(async () => (await numFound()) === 2);
    await editor.until(async () => (await editor.inlineCounts())[0]?.includes("⚠"));
    await editor.host(async (vscode) => {
      const shown = await vscode.window.showTextDocument(vscode.window.visibleTextEditors[0].document);
      await shown.edit((edit) => edit.insert(new vscode.Position(4, 0), " "));
    });
    await editor.until(async () => (await numFound()) === 1);
    await editor.command("undo");
    await editor.until(async () => (await numFound()) === 2);
    await quickFix(editor, 5, "Fix unknown-role in 2 rows");
    const shown = () => editor.host((vscode) => vscode.window.activeTextEditor.document.getText());
    await editor.until(async () => !/human|gpt/.test(await shown()));
    await editor.command("tokenloom.clearProblems");
  },
  "a template that is saved under a checked dataset has it checked again": async (editor) => {
    const template = "{% for m in messages %}{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}";
    editor.write("own.jinja", template);
    editor.write("own.jsonl", jsonl([chat("Hi.", "Hello.")]));
    editor.write("tokenloom.json", JSON.stringify({ datasets: [{ data: "./own.jsonl", template: "./own.jinja" }] }));
    await editor.open("own.jsonl");
    await editor.page.locator(".statusbar-item [aria-label*='length of own.jsonl']").waitFor();
    await editor.command("tokenloom.checkDataset");
    await editor.notification("1 row of own.jsonl");
    editor.write("own.jinja", `{{ raise_exception("No.") }}${template}`);
    await editor.until(async () => (await problems(editor)).includes("1 template-error"));
    await editor.command("tokenloom.clearProblems");
  },
  "findings go when another program rewrites their file": async (editor) => {
    editor.write("twice.jsonl", texts("a", "a", "b", "b"));
    await editor.command("tokenloom.checkDataset", "twice.jsonl");
    await editor.until(async () => (await problems(editor)).includes("4 duplicate"));
    editor.write("twice.jsonl", texts("a", "b", "c", "d"));
    await editor.until(async () => (await problems(editor)).length === 0);
  },
  "a quick fix edits no row that has changed, even where nothing told of the change": async (editor) => {
    // The same size and time, so that only the text tells.
    const writeUnseen = (...rows) => utimesSync(editor.write("unseen.jsonl", texts(...rows)), 1e9, 1e9);
    writeUnseen("a", "a", "b", "b", "c", "c", "d", "d");
    await editor.command("tokenloom.checkDataset", "unseen.jsonl");
    await editor.until(async () => (await problems(editor)).includes("8 duplicate"));
    writeUnseen("a", "a", "b", "x", "y", "c", "d", "d");
    await editor.open("unseen.jsonl");
    await quickFix(editor, 2, "Fix duplicate in 2 rows");
    const shown = () => editor.host((vscode) => vscode.window.activeTextEditor.document.getText());
    await editor.until(async () => (await shown()) === texts("a", "b", "x", "y", "c", "d"));
    await editor.command("tokenloom.clearProblems");
  },
  "a check leads to a clean copy": async (editor) => {
    await editor.command("tokenloom.checkDataset", FAULTY);
    await editor.notification("4 errors", "Clean Dataset…");
    await editor.quickInput("Drop 1 row").waitFor();
    await editor.screenshot("clean");
    await editor.line("mojibake").getByText("Drop 1 row").click();
    await editor.line("mojibake").getByText("Keep 1 row").waitFor();
    await editor.line("Do not repair unknown-role").click();
    await editor.line(/Repair unknown-role/).waitFor();
    await editor.start("Write a Clean Copy");
    await editor.notification(/Kept \d rows/);
    const [kept, dropped] = ["clean", "clean.dropped"].map((name) => editor.read(`samples/faulty.${name}.jsonl`));
    assert.match(kept, /cafÃ©/);
    assert.match(dropped, /"reason":"duplicate"/);
    await editor.command("tokenloom.clearProblems");
  },
  "a packed file's overlap with an evaluation set is listed, and leads to its row": async (editor) => {
    editor.write("packed%20rows.jsonl.gz", gzipSync(editor.read(FAULTY)));
    editor.write("exam.jsonl", '{"question": "How many bits are in a byte?"}\n');
    await editor.rightClick("packed%20rows.jsonl.gz", "Tokenloom", "Check Against an Evaluation Set…");
    await editor.pick("exam.jsonl");
    await editor.notification("packed%20rows.jsonl.gz");
    await editor.page.locator(".markers-panel .monaco-list-row", { hasText: "Row 2:" }).dblclick();
    await editor.page.locator(".view-line", { hasText: "overlap" }).waitFor();
    await editor.screenshot("list");
    await editor.page.locator(".detected-link").first().waitFor();
    await editor.host(async (vscode) => {
      await vscode.window.showTextDocument(vscode.window.activeTextEditor.document, {
        selection: new vscode.Range(0, 1, 0, 1),
      });
      await vscode.commands.executeCommand("editor.action.openLink");
    });
    await (await editor.webview("rows")).getByText("What is a prime number?").first().waitFor();
  },
};
