// A new user's folder: a model and three datasets, default settings, and no tokenloom.json.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { viewport } from "../editor.mjs";
import { alpacaRow, jsonl, pairRow, QWEN3, several, toolRow } from "../rows.mjs";

const statusBar = (editor) => editor.page.locator('.statusbar-item[id$="tokenloom.model"]');
const showsCounts = (editor, pattern) =>
  editor.until(async () => {
    assert.match((await editor.inlineCounts()).join("|"), pattern);
    return true;
  });

async function reportOf(editor, name) {
  await editor.command("tokenloom.computeStatistics", name);
  return editor.until(async () => {
    const frame = await editor.webview("report");
    return (await frame.locator("h1").innerText({ timeout: 1000 })) === name && frame;
  });
}

export default {
  "counts are in view on lines of any length, and say that the built-in tokenizer stands in": async (editor) => {
    editor.copy(QWEN3, "models/qwen3");
    editor.write("train.yaml", "model_name_or_path: acme/named-in-config\n");
    editor.write("tools.jsonl", jsonl(several(5, toolRow)));
    editor.write("alpaca.json", JSON.stringify(several(40, alpacaRow), null, 2));
    editor.write("pairs.jsonl", jsonl(several(3, pairRow)));
    await editor.open("tools.jsonl");
    await showsCounts(editor, /^([^|]*[\d,]{5} tokens\|?){5}$/);
    await editor.inView(editor.page.locator(".codelens-decoration", { hasText: "built-in tokenizer" }));
    await editor.inView(statusBar(editor).getByText("Built-in tokenizer"));
    await editor.screenshot("counts");
  },

  "three reports, a preview and a check take one question in all": async (editor) => {
    await editor.command("tokenloom.computeStatistics", "alpaca.json");
    for (const offered of ["acme/named-in-config", "Qwen/Qwen3-8B"]) await editor.inView(editor.line(offered));
    await editor.screenshot("question");
    await editor.pick(/^\s*qwen3\s*$/);
    await editor.inView((await editor.webview("report")).getByText("Every row fits"));
    for (const name of ["pairs.jsonl", "tools.jsonl"])
      await editor.inView((await reportOf(editor, name)).getByRole("button", { name: "qwen3" }));
    await editor.open("pairs.jsonl");
    await editor.command("tokenloom.previewTemplate");
    await editor.inView((await editor.webview("preview")).locator(".token.added", { hasText: "<|im_start|>" }));
    await editor.command("tokenloom.checkDataset", "alpaca.json");
    await editor.notification("40 rows of alpaca.json (qwen3)");
    assert.deepEqual(JSON.parse(editor.read("tokenloom.json")).defaults, { tokenizer: "./models/qwen3" });
  },

  "a report of rows that the template refuses leads with the cause, a row and the remedy": async (editor) => {
    const report = await reportOf(editor, "tools.jsonl");
    const notice = report.locator(".notice.error").first();
    await editor.inView(notice.getByText(/'content'/));
    await editor.inView(notice.getByRole("button", { name: "row 1" }));
    await editor.review(report, "refused", ["dark", "light", "narrow"]);
    await editor.open("tools.jsonl");
    await showsCounts(editor, /^⚠ template-error/);
    await editor.command("tokenloom.showReport", "tools.jsonl");
    await notice.getByRole("button", { name: "Convert Dataset…" }).click();
    await editor.line("Make each content a string").getByText("On", { exact: true }).waitFor();
    await editor.start("Convert");
    await editor.notification("Wrote 5 rows", "Statistics");
    const mended = await editor.until(async () => {
      const frame = await editor.webview("report");
      return frame !== report && frame;
    });
    await editor.inView(mended.getByText("Every row fits"));
    assert.equal(await mended.locator(".notice.error").count(), 0);
  },

  "a tool call in the row browser has tokens, and a length is typed as everywhere else": async (editor) => {
    await editor.command("tokenloom.browseRows", "tools.jsonl");
    const frame = await editor.webview("rows");
    await frame.locator(".part-label", { hasText: /calls find_order\s*[1-9]\d* tokens/ }).waitFor();
    assert.equal(await frame.getByText("0 tokens", { exact: true }).count(), 0);
    await frame.getByRole("button", { name: "As the Model Sees It" }).click();
    await editor.inView(frame.locator(".tokens .token"));
    await editor.inView(frame.getByRole("button", { name: "Convert Dataset…" }));
    await frame.getByRole("textbox", { name: "Longest length" }).fill("2k");
    await frame.getByRole("textbox", { name: "Longest length" }).press("Enter");
    await editor.inView(frame.getByText("No row matches"));
    assert.equal(await frame.getByRole("textbox", { name: "Longest length" }).inputValue(), "2,048");
  },

  "a JSON array has a place in the tree, counts, a hover and a preview that follows the cursor": async (editor) => {
    await editor.command("workbench.view.extension.tokenloom");
    for (const text of ["alpaca.json", "40 rows", "Alpaca"])
      await editor.inView(editor.page.locator(".part.sidebar").getByText(new RegExp(text)));
    await editor.open("alpaca.json");
    await showsCounts(editor, /^(\d\d tokens\|){4}/);
    await editor.page.locator(".view-line", { hasText: "Double 3." }).getByText("Double").hover();
    await editor.page.locator(".monaco-hover").getByText("Preview", { exact: true }).click();
    const frame = await editor.webview("preview");
    await editor.inView(frame.getByRole("heading", { name: "alpaca.json, row 3" }));
    await editor.page.locator(".view-line", { hasText: "It is 10." }).getByText("output").click();
    await editor.inView(frame.locator(".tokens", { hasText: "Double 5." }));
    await editor.review(frame, "array", ["light"]);
    await editor.reload();
    await editor.inView((await editor.webview("preview")).locator(".tokens", { hasText: "Double 5." }));
  },

  "a pair has the same lengths beside its line, in the preview and in the row browser": async (editor) => {
    await editor.open("pairs.jsonl");
    await showsCounts(editor, /^\d+ \/ \d+ tokens\|/);
    const [chosen, rejected] = (await editor.inlineCounts())[0].match(/\d+/g);
    await editor.command("tokenloom.previewTemplate");
    const preview = await editor.webview("preview");
    await editor.page.setViewportSize({ width: 900, height: 650 });
    await editor.inView(preview.locator(".tokens .token").nth(20));
    await editor.inView(preview.getByRole("button", { name: `Rejected: ${rejected} tokens` }));
    await editor.screenshot("small");
    await editor.page.setViewportSize(viewport);
    const labels = await preview.locator(".tabs button").allInnerTexts();
    assert.match(labels[0], new RegExp(`^Chosen: ${chosen} tokens, \\d+ trained$`));
    await editor.reset();
    await editor.command("tokenloom.browseRows", "pairs.jsonl");
    const rows = await editor.webview("rows");
    for (const label of labels) await editor.inView(rows.getByText(label));
  },

  "a row that is labelled as bad does not look like any other": async (editor) => {
    editor.write("kto.jsonl", jsonl([false, true].map((label) => ({ prompt: "2+2?", completion: " Five.", label }))));
    await editor.open("kto.jsonl");
    await showsCounts(editor, /^bad · \d+ tokens\|\d+ tokens$/);
    await editor.command("tokenloom.previewTemplate");
    await editor.inView((await editor.webview("preview")).getByText("labelled as bad"));
  },

  "the status bar changes the length for all, and open views go stale at once": async (editor) => {
    await editor.open("pairs.jsonl");
    await statusBar(editor).click();
    await editor.screenshot("settings");
    await editor.pick("Maximum length");
    await editor.answer("The longest sequence", "0.25k");
    await editor.inView(statusBar(editor).getByText("qwen3 · 256"));
    await showsCounts(editor, /^⚠ \d+ over/);
    const report = await reportOf(editor, "pairs.jsonl");
    await editor.inView(report.getByText("cut at 256 tokens"));
    const stale = report.getByText("has changed since this report was made");
    for (const change of [
      () => appendFileSync(editor.path("pairs.jsonl"), jsonl([pairRow(4)])),
      () => editor.write("models/qwen3/special_tokens_map.json", '{"eos_token": "<|endoftext|>"}'),
    ]) {
      await report.locator(".working").waitFor({ state: "detached" });
      assert.equal(await stale.count(), 0);
      change();
      await editor.inView(stale);
      await report.getByRole("button", { name: "Compute again", exact: true }).click();
      await stale.waitFor({ state: "detached" });
    }
  },

  "the toggle of the counts comes back to the place that they had": async (editor) => {
    const place = () => editor.host((vscode) => vscode.workspace.getConfiguration("tokenloom").get("inlineCounts"));
    await editor.setting("tokenloom.inlineCounts", "end");
    for (const expected of ["off", "end"]) {
      await editor.command("tokenloom.toggleInlineCounts");
      await editor.until(async () => (await place()) === expected);
    }
  },

  "VS Code lists the server for agents": async (editor) => {
    if (!(await editor.host((vscode) => vscode.McpStdioServerDefinition !== undefined))) return;
    await editor.setting("chat.disableAIFeatures", false);
    await editor.until(async () => {
      await editor.command("workbench.mcp.listServer");
      await editor.line("Tokenloom").waitFor({ timeout: 3000 });
      return true;
    });
  },
};
