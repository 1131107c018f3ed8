import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const chat = (user, assistant) => ({
  messages: [
    { role: "user", content: user },
    { role: "assistant", content: assistant },
  ],
});
const listed = (frame) => frame.locator("[role=option].row .row-number").allInnerTexts();
const heading = (frame, row) => frame.getByRole("heading", { name: `Row ${row}`, exact: true }).waitFor();
const browse = (editor, target) =>
  editor.host((vscode, target) => void vscode.commands.executeCommand("tokenloom.browseRows", target), target);

async function type(frame, label, text) {
  const input = frame.getByRole("textbox", { name: label });
  await input.fill(text);
  await input.press("Enter");
}

export default {
  "a right-click shows conversations as turns with token counts, as tokens and as JSON": async (editor) => {
    await editor.rightClick("samples/chat.jsonl", "Tokenloom", "Open in Row Browser");
    const frame = await editor.webview("rows");
    await frame.locator(".turn[data-role=assistant] .turn-length").first().waitFor();
    await frame.getByRole("listbox", { name: "Rows" }).press("ArrowDown");
    await heading(frame, 2);
    await editor.review(frame, "turns");
    await frame.getByRole("button", { name: "As the Model Sees It" }).click();
    await frame.locator(".detail-body", { hasText: "<|im_start|>" }).waitFor();
    await editor.review(frame, "tokens", ["light"]);
    await frame.getByRole("button", { name: "Raw JSON" }).click();
    const raw = await frame.locator(".detail-body .mono").innerText();
    assert.deepEqual(JSON.parse(raw), JSON.parse(editor.read("samples/chat.jsonl").split("\n")[1]));
  },

  "any row of a long archive can be reached, found, and sorted by length": async (editor) => {
    const rows = Array.from({ length: 200_000 }, (_, index) => ({ text: `line ${index + 1}` }));
    rows[77_776].text = `a Needle ${"word ".repeat(50)}`;
    rows[123].text = "word ".repeat(20);
    editor.write("long.jsonl.gz", gzipSync(jsonl(rows)));
    await editor.open("long.jsonl.gz");
    const frame = await editor.webview("rows");
    await type(frame, "Go to row", "199,999");
    await frame.locator("[aria-selected=true].row", { hasText: "line 199999" }).waitFor();
    await heading(frame, "199,999");
    await frame.getByText("200,000 rows", { exact: true }).waitFor();
    await editor.until(async () => (await listed(frame)).at(-1) === "200,000");

    await type(frame, "Search the rows", "needle");
    await frame.getByText("1 matching row").waitFor();
    await heading(frame, "77,777");
    assert.equal(await frame.locator(".detail-body mark").innerText(), "Needle");
    await editor.review(frame, "search", ["dark", "light"]);

    await frame.getByRole("button", { name: "Show all" }).click();
    await frame.locator("[aria-selected=true].row", { hasText: "77,777" }).waitFor();
    await frame.getByRole("combobox", { name: "Order" }).click();
    await frame.getByRole("option", { name: "Longest first" }).click();
    await editor.until(async () => (await listed(frame)).slice(0, 2).join(" ") === "77,777 124");
  },

  "a range of lengths from a report opens those rows": async (editor) => {
    const data = editor.write("turns.jsonl", jsonl([chat("a", "b"), chat("a", "b c d e"), chat("a b c d", "e")]));
    await browse(editor, { data, lengths: { measure: "assistant", min: 3, max: 5 } });
    const frame = await editor.webview("rows");
    await frame.getByText("1 matching row").waitFor();
    await heading(frame, 2);
    await browse(editor, { data, row: 3 });
    await heading(frame, 3);
    assert.deepEqual(await listed(frame), ["1", "2", "3"]);
    appendFileSync(data, jsonl([chat("added", "later")]));
    await frame.getByText("4 rows", { exact: true }).waitFor();
  },

  "HTML and command links stay text, and a broken row says why": async (editor) => {
    const markup = '<img src=x><a href="command:workbench.action.quit">x</a> [y](command:z) =SUM(A1)';
    editor.write("odd.jsonl", `${jsonl([{ ...chat(markup, "ok"), [markup]: markup }])}{"messages": [\n`);
    await editor.command("tokenloom.browseRows", "odd.jsonl");
    const frame = await editor.webview("rows");
    assert.equal(await frame.locator(".turn[data-role=user] .text").innerText(), markup);
    assert.equal(await frame.locator("#root img, #root a").count(), 0);
    await frame.locator("#place-1").click();
    await frame.locator(".detail-body .notice", { hasText: "not valid JSON" }).waitFor();
    await editor.review(frame, "broken", ["dark"]);
  },

  "a folder of CSV is browsed without a shape, and a file that is no data says what it is": async (editor) => {
    editor.write("sheets/a.csv", "Frage;Antwort\nWie spät?;Drei\n");
    editor.write("sheets/b.csv", "Frage;Antwort\nWo?;Hier\n");
    await editor.command("tokenloom.browseRows", "sheets");
    const frame = await editor.webview("rows");
    await frame.getByText("Wo? · Hier").waitFor();
    await frame.getByRole("button", { name: "Map the columns" }).waitFor();
    await editor.review(frame, "no-shape", ["light"]);
    await editor.reset();
    editor.write("pointer.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n");
    await editor.open("pointer.parquet");
    await (await editor.webview("rows")).getByText("Git LFS pointer").waitFor();
  },

  "Convert Dataset writes messages as Parquet, which opens in the browser": async (editor) => {
    editor.write("alpaca.json", JSON.stringify([{ instruction: "Add", input: "1 and 2", output: "3" }]));
    await editor.command("tokenloom.convertDataset", "alpaca.json");
    await editor.start("Convert", "a.parquet");
    await editor.quickInput("End the name in .jsonl").locator("input:focus").press("Escape");
    await editor.command("tokenloom.convertDataset", "alpaca.json");
    await editor.pick("Format");
    await editor.pick("Parquet");
    await editor.start("Convert");
    await editor.notification("Wrote 1 row to alpaca.messages.parquet", "Browse Rows");
    const frame = await editor.webview("rows");
    assert.equal(await frame.locator(".turn[data-role=user] .text").innerText(), "Add\n1 and 2");
  },
};
