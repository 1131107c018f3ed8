import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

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
    await choose(editor, "First pairs", "Maximum Length");
    await enter(editor, "The trainer's limit", "16");
    await choose(editor, "Tokenizer of the Model", "Built-in");
    await enter(editor, "16 tokens");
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
  },

  "negatives come from a server, with the key from secret storage": async (editor) => {
    const server = createServer((request, response) => {
      if (request.headers.authorization !== "Bearer made-up-key") return response.writeHead(401).end();
      response.end(JSON.stringify({ data: [{ id: "tiny" }], choices: [{ message: { content: "Purple." } }] }));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    try {
      editor.write("answers.jsonl", '{"prompt":"What colour is grass?","completion":"Green."}\n');
      await editor.command("tokenloom.buildPairs", "answers.jsonl");
      await enter(editor, "Choose Negatives");
      await editor.pick("From a Server");
      await editor.answer("The address", `http://127.0.0.1:${server.address().port}`);
      await editor.answer("The model's name");
      await editor.answer("API key", "made-up-key");
      await enter(editor, "Build Pairs");
      await enter(editor, "Where to write");
      await (await editor.webview("pairs")).getByText("Synthetic pairs").waitFor();
    } finally {
      server.close().closeAllConnections();
    }
    const view = await editor.webview("pairs");
    await view.getByText("Review Pairs").click();
    await view.locator(".rejected", { hasText: /tiny.*Purple\./s }).waitFor();
  },
};
