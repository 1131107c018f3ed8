import assert from "node:assert/strict";

export const windowOptions = { isTrusted: false };

export default {
  "an untrusted workspace gives reports and previews, and runs no recipe": async (editor) => {
    assert.equal(await editor.host((vscode) => vscode.workspace.isTrusted), false);
    const recipes = { lengths: { job: "stats", data: "./samples/chat.jsonl" } };
    editor.write("tokenloom.json", JSON.stringify({ recipes }));
    await editor.rightClick("samples/chat.jsonl", "Compute Token Statistics");
    await editor.pick("Built-in tokenizer");
    await (await editor.webview("report")).getByText("as the model sees them", { exact: true }).waitFor();
    await editor.open("samples/chat.jsonl");
    await editor.palette("Tokenloom: Preview Chat Template");
    await (await editor.webview("preview")).locator(".token").first().waitFor();
    await editor.command("tokenloom.recipes.focus");
    await editor.menu(editor.treeItem("lengths"));
    await editor.menuItem("Run Recipe").and(editor.page.locator("[aria-disabled=true]")).waitFor();
    await editor.screenshot("view");
    await editor.page.keyboard.press("Escape");
  },
};
