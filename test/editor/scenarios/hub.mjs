import assert from "node:assert/strict";
import { existsSync } from "node:fs";

const ROWS = `${JSON.stringify({ text: "One more row of a long download. ".repeat(30) })}\n`.repeat(200);

export default {
  "a gated model says how to get access, and the stored token then goes to the Hub": async (editor) => {
    const tokens = [];
    editor.hub.handle = (request, response) => {
      tokens.push(request.headers.authorization);
      response.writeHead(401, { "x-error-code": "GatedRepo" }).end();
    };
    await editor.command("tokenloom.computeStatistics", "samples/chat.jsonl");
    await editor.pick("Hub Model…");
    await editor.answer("The model's id", "owner/gated");
    await editor.notification("gated", "Set Hub Token");
    await editor.answer("read access", "hf_example");
    await editor.notification("secret storage");
    assert.deepEqual(new Set(tokens), new Set([undefined]));
    await editor.pick("Hub Model…");
    await editor.answer("The model's id");
    await editor.until(() => tokens.includes("Bearer hf_example"));
    await editor.notification("gated");
  },
  "a mistyped id is not remembered, and its message leads back to the question": async (editor) => {
    editor.hub.handle = (_, response) => response.writeHead(404, { "x-error-code": "RepoNotFound" }).end();
    await editor.command("tokenloom.computeStatistics", "samples/chat.jsonl");
    await editor.pick("Hub Model…");
    await editor.answer("The model's id", "Qwen/Qwne3");
    await editor.notification("Qwne3", /Choose Tokenizer|Set Hub Token|Try Again/);
    await editor.quickInput(/Model of the Workspace|Access Token/).waitFor();
    assert.equal(await editor.line("Qwne3").count(), 0);
    assert.ok(!existsSync(editor.path("tokenloom.json")));
  },
  "a long job shows its rate and the time left, and Cancel ends it": async (editor) => {
    let numOpen = 0;
    editor.hub.handle = (_, response) => {
      response.writeHead(200, { "content-length": ROWS.length * 10_000 });
      const timer = setInterval(() => response.write(ROWS), 50);
      numOpen++;
      response.on("close", () => {
        clearInterval(timer);
        numOpen--;
      });
    };
    await editor.setting("tokenloom.defaultTokenizer", "built-in");
    await editor.host(
      (vscode, data) => void vscode.commands.executeCommand("tokenloom.computeStatistics", { data }),
      `${editor.hub.url}/long.jsonl`,
    );
    await editor.notification(/B\/s, .* left/);
    await editor.screenshot("progress");
    await editor.notification("long.jsonl", "Cancel");
    await editor.until(() => numOpen === 0);
    await editor.until(() => editor.host((vscode) => vscode.window.tabGroups.activeTabGroup.tabs.length === 0));
  },
};
