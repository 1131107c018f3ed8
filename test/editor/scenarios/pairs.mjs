import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const linesOf = (editor, name) => editor.read(name).trimEnd().split("\n").map(JSON.parse);

/** Waits for the Quick Pick or input box that shows `text`, types, and presses Enter. */
async function enter(editor, text, typed) {
  await editor.quickInput(text).locator("input:focus").waitFor();
  if (typed !== undefined) await editor.page.keyboard.type(typed);
  await editor.page.keyboard.press("Enter");
}

/** Filters the Quick Pick that shows `text` down to an item, and takes it. */
async function choose(editor, text, label) {
  await editor.quickInput(text).locator("input:focus").waitFor();
  await editor.page.keyboard.type(label);
  await editor.quickInput().locator(".monaco-list-row.focused .highlight", { hasText: label }).waitFor();
  await editor.page.keyboard.press("Enter");
}

export default {
  "pairs are built, reviewed and exported by keyboard alone": async (editor) => {
    const { keyboard } = editor.page;
    await editor.open("samples/comparisons.jsonl");
    await keyboard.press("F1");
    await choose(editor, undefined, "Tokenloom: Build Preference Pairs");
    await editor.quickInput("Scored or ranked answers").getByText("Why is the sky blue?").waitFor();
    await editor.screenshot("setup");
    await choose(editor, "First pairs", "Maximum length");
    await enter(editor, "Count the pairs", "16");
    await enter(editor, "Built-in tokenizer");
    await enter(editor, "Where to write");

    const view = await editor.webview("pairs");
    await view.getByRole("heading", { name: "10 pairs from 8 of 14 rows" }).waitFor();
    await view.locator("vscode-button:focus").waitFor();
    await keyboard.press("Enter");
    await view.getByText("Pair 1 of 10").waitFor();
    // Faster than pages come: each key must still mean the next pair.
    await keyboard.type("ksddu");
    await view.getByText("Undid the last decision.").waitFor();
    await view.getByText("Pair 4 of 10").waitFor();
    await keyboard.press("ArrowLeft");
    await view.locator(".badge", { hasText: "Dropped" }).waitFor();
    await keyboard.press("ArrowLeft");
    await view.locator(".rejected mark", { hasText: "soft" }).waitFor();
    await editor.review(view, "review");

    await keyboard.press("e");
    await view.getByRole("heading", { name: "9 pairs from 8 of 14 rows" }).waitFor();
    const pairs = linesOf(editor, "samples/comparisons.pairs.jsonl");
    assert.equal(pairs.length, 9);
    assert.match(pairs[1].chosen, /--hard/);
    await editor.review(view, "report");

    await view.getByRole("row", { name: "Neither answer won" }).getByRole("button").first().press("Enter");
    await view.getByText("Suggest a name for a grey cat.").waitFor();
    await keyboard.press("Escape");
    await view.getByRole("button", { name: "Drop and export again" }).press("Enter");
    await view.getByText("identical-after-cut").waitFor();
    await view.getByRole("button", { name: "Change Options and Rebuild" }).press("Enter");
    await editor.filter("makes identical");
    await editor.line("makes identical").getByText("On", { exact: true }).waitFor();
  },

  "a review goes on where it stopped, after a reload too": async (editor) => {
    await editor.command("tokenloom.reviewPairs", "samples/comparisons.jsonl");
    await (await editor.webview("pairs")).getByText(/Pair [2-9] of/).waitFor();
    await editor.reload();
    await (await editor.webview("pairs")).getByText("Dropped in review").waitFor();
  },

  "columns with unknown names are mapped, and their text stays text": async (editor) => {
    const row = { ask: "<img src=x onerror=alert(1)> $(bug)", replies: ["<b>bad</b>", "<b>good</b>"], stars: [1, 5] };
    editor.write("votes.jsonl", `${JSON.stringify(row)}\n`);
    await editor.command("tokenloom.buildPairs", "votes.jsonl");
    await editor.pick("Answers with Scores");
    await editor.pick("ask");
    for (const [column, placeholder] of [
      ["replies", /the answers/],
      ["stars", /their scores/],
    ]) {
      await editor.page.getByPlaceholder(placeholder).waitFor();
      await editor.pick(column);
      await editor.quickInput().getByRole("button", { name: "OK" }).click();
    }
    await enter(editor, "First pairs");
    await enter(editor, "Where to write");
    const view = await editor.webview("pairs");
    await view.getByText("Review Pairs").click();
    await view.getByText(row.ask).waitFor();
    assert.equal(await view.locator(".chosen .text").innerText(), "<b>good</b>");
    await editor.page.keyboard.type("sd");
    await editor.inView(view.getByText("That was the last pair"));
    await editor.review(view, "finished", ["light"]);
    await view.getByRole("button", { name: "Back" }).click();
    await view.locator(".badge", { hasText: "Swapped" }).waitFor();
  },

  "negatives come from a server, with the key from secret storage, and a review is exported without it": async (
    editor,
  ) => {
    let model = "tiny";
    const server = createServer(async (request, response) => {
      if (request.headers.authorization !== "Bearer made-up-key") return response.writeHead(401).end();
      if ((await text(request)).includes("snow")) return response.writeHead(400).end("{}");
      response.end(JSON.stringify({ data: [{ id: model }], choices: [{ message: { content: "Purple." } }] }));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    try {
      const rows = ["grass", "snow"].map((what) => ({ prompt: `What colour is ${what}?`, completion: "Its own." }));
      editor.write("answers.jsonl", rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
      await editor.command("tokenloom.buildPairs", "answers.jsonl");
      await enter(editor, "Choose Negatives");
      await editor.pick("From a Server");
      await editor.answer("The address", `http://127.0.0.1:${server.address().port}`);
      await editor.answer("The model's name");
      await editor.answer("API key", "made-up-key");
      await editor.start("Build Pairs");
      const report = await editor.webview("pairs");
      await report.getByRole("cell", { name: "tiny" }).waitFor();
      model = "larger";
      await editor.command("tokenloom.buildPairs", "answers.jsonl");
      await editor.start("Build Pairs");
      await editor.dialog("Replace");
      await report.getByRole("cell", { name: "larger" }).waitFor();
    } finally {
      server.close().closeAllConnections();
    }
    await editor.command("notifications.clearAll");
    const view = await editor.webview("pairs");
    await view.getByText("Review Pairs").click();
    await view.locator(".rejected", { hasText: /larger.*Purple\./s }).waitFor();
    await editor.page.keyboard.type("s");
    await view.getByRole("button", { name: "Export with Decisions" }).click();
    await editor.until(() => JSON.stringify(linesOf(editor, "answers.pairs.jsonl")[0].chosen).includes("Purple."));
  },
};
