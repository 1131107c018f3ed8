import assert from "node:assert/strict";
import { existsSync } from "node:fs";

export const windowOptions = { roots: ["first", "second"] };

const rows = (count) => '{"text":"One more row."}\n'.repeat(count);

export default {
  "each folder of a workspace keeps its own datasets, outputs and recipes": async (editor) => {
    await editor.setting("tokenloom.defaultTokenizer", "built-in");
    editor.write("first/rows.jsonl", rows(2));
    editor.write("second/rows.jsonl", rows(3));
    await editor.command("workbench.view.extension.tokenloom");
    await editor.page
      .getByRole("treeitem", { name: /rows\.jsonl/ })
      .nth(1)
      .waitFor();
    await editor.command("tokenloom.computeStatistics", "second/rows.jsonl");
    const report = await editor.webview("report");
    await report.getByRole("button", { name: "Export…" }).click();
    await editor.pick("JSON");
    await editor.answer("Where to write", "report.json");
    await editor.until(() => JSON.parse(editor.read("second/report.json")).num_instances === 3);
    await report.getByRole("button", { name: "Save as Recipe" }).press("Enter");
    await editor.answer("Name the recipe", "lengths");
    await editor.command("tokenloom.recipes.focus");
    await editor.treeItem("lengths").waitFor();
    await editor.screenshot("view");
    assert.equal(JSON.parse(editor.read("second/tokenloom.json")).recipes.lengths.data, "./rows.jsonl");
    assert.ok(!existsSync(editor.path("first/tokenloom.json")));

    await editor.host((vscode) => {
      vscode.tasks.onDidEndTaskProcess(({ exitCode }) => Object.assign(globalThis, { taskExitCode: exitCode }));
    });
    await editor.menu(editor.treeItem("lengths"), "Run Recipe");
    await editor.until(() => editor.host(() => globalThis.taskExitCode === 0));
  },
  "an address with a query is written into a recipe only after a warning": async (editor) => {
    editor.hub.handle = (_, response) => response.end(rows(4));
    const data = `${editor.hub.url}/signed.jsonl?signature=made-up`;
    await editor.host(
      (vscode, data) => void vscode.commands.executeCommand("tokenloom.computeStatistics", { data }),
      data,
    );
    const save = (await editor.webview("report")).getByRole("button", { name: "Save as Recipe" });
    await save.press("Enter");
    await editor.dialog("Cancel");
    assert.ok(!existsSync(editor.path("first/tokenloom.json")));
    await save.press("Enter");
    await editor.page.getByText("a password or a query").waitFor();
    await editor.screenshot("secret");
    await editor.dialog("Write Anyway");
    await editor.answer("Name the recipe", "signed");
    await editor.until(() => JSON.parse(editor.read("first/tokenloom.json")).recipes.signed.data === data);
  },
};
