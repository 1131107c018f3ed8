// The walkthrough's steps, by their own buttons. The Hub of these tests knows no model, and none is asked for.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";

/** Until VS Code has read the walkthroughs of a new window, it shows one of its own. */
const openWalkthrough = (editor) =>
  editor.until(async () => {
    await editor.host((vscode) => vscode.commands.executeCommand("tokenloom.getStarted"));
    await editor.page.locator('[data-step-id$="#statistics"]').waitFor({ timeout: 5000 });
    return true;
  });

async function takeStep(editor, id, label) {
  await openWalkthrough(editor);
  const button = editor.page.getByRole("button", { name: label, exact: true }).last();
  await editor.until(async () => {
    if (!(await button.isVisible())) await editor.page.locator(`[data-step-id$="#${id}"] h3`).click({ timeout: 5000 });
    await button.click({ timeout: 5000 });
    return true;
  });
}

const requests = [];

export default {
  "the walkthrough counts a sample with no question asked": async (editor) => {
    editor.hub.handle = (request, response) => {
      requests.push(request.url);
      response.writeHead(404).end();
    };
    await editor.command("workbench.action.closeSidebar");
    await openWalkthrough(editor);
    const button = editor.page.getByRole("button", { name: "Count the Sample" }).last();
    await button.waitFor();
    const picture = editor.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await picture.getByText("max 2,048").waitFor();
    await editor.screenshot("walkthrough");
    await button.click();
    await (await editor.webview("report")).getByText("as the model sees them", { exact: true }).waitFor();
    await editor.inView(button);
    await editor.screenshot("report");
    await editor.page.locator('[data-step-id$="#statistics"] .codicon.complete').waitFor();
  },
  "it previews a sample": async (editor) => {
    await takeStep(editor, "preview", "Preview the Sample");
    await (await editor.webview("preview")).locator(".token.trained").first().waitFor();
    await editor.screenshot("preview");
  },
  "it checks a sample": async (editor) => {
    await takeStep(editor, "check", "Check the Sample");
    await editor.notification("4 errors");
    await editor.page.locator(".markers-panel", { hasText: 'The role "human" is unknown' }).waitFor();
    await editor.screenshot("check");
  },
  "it trains a tokenizer": async (editor) => {
    await takeStep(editor, "train", "Train on the Sample");
    await editor.quickInput("Vocabulary size").waitFor();
    assert.equal(await editor.page.locator('[data-step-id$="#train"] .codicon.complete').count(), 0);
    await editor.pick(/^\s*Train\s*$/);
    await editor.answer("Where to write");
    await (await editor.webview("tokenizer")).locator(".token").first().waitFor();
    await editor.screenshot("train");
    assert.ok(!existsSync(editor.path("tokenloom.json")));
  },
  "it builds pairs, and no step has asked the Hub for anything": async (editor) => {
    await takeStep(editor, "pairs", "Build Pairs from the Sample");
    await editor.pick(/^\s*Build Pairs\s*$/);
    await editor.answer("Where to write");
    await (await editor.webview("pairs")).getByRole("heading", { name: /pairs from/ }).waitFor();
    assert.deepEqual(requests, []);
  },
};
