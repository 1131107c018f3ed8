// From a key that moves the cursor to the painted preview of the new row, in real VS Code.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startSession } from "../../test/editor/session.mjs";

/** About what Qwen 3 makes of the corpus; the table gives the true lengths. */
const CHARACTERS_PER_TOKEN = 3.6;
const WARM_UP_MOVES = 3;
const PAUSE_IN_MS = 300;

/** Rows of text that never repeats, since repeats flatter the tokenizer's cache. */
function rowsOf(corpus, lengthInTokens, count) {
  const turnLength = Math.round((lengthInTokens * CHARACTERS_PER_TOKEN) / 4);
  return Array.from({ length: count }, (_, row) => {
    const messages = ["user", "assistant", "user", "assistant"].map((role, turn) => {
      const start = (row * 4 + turn) * turnLength;
      return { role, content: corpus.slice(start, start + turnLength).toWellFormed() };
    });
    return `${JSON.stringify({ messages })}\n`;
  }).join("");
}

/** Both pages read one machine's clock. A task that is queued in a frame's callback runs once that frame is painted. */
async function timeMove(editor, frame, key, title) {
  await sleep(PAUSE_IN_MS);
  await frame.evaluate((wanted) => {
    window.painted = new Promise((done) => {
      const observer = new MutationObserver(() => {
        if (document.querySelector("h1").textContent !== wanted) return;
        observer.disconnect();
        const updated = Date.now();
        requestAnimationFrame(() => setTimeout(() => done([updated, Date.now()])));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
  }, title);
  await editor.page.keyboard.press(key);
  const moments = await frame.evaluate("window.painted");
  const pressed = await editor.page.evaluate("window.pressed");
  return moments.map((moment) => moment - pressed);
}

/** Runs in the extension host: a view that only echoes the cursor's line shows what VS Code itself takes. */
function openEcho(vscode, name) {
  const panel = vscode.window.createWebviewPanel("echo", "Echo", { viewColumn: 2 }, { enableScripts: true });
  panel.webview.html = `<body data-view="echo"><h1 id="root">${name}:1</h1><script>
    addEventListener("message", ({ data }) => { root.textContent = data; })</script>`;
  const listener = vscode.window.onDidChangeTextEditorSelection(({ selections }) =>
    panel.webview.postMessage(`${name}:${selections[0].active.line + 1}`),
  );
  panel.onDidDispose(() => listener.dispose());
}

export default async function (bench) {
  const lines = readFileSync(bench.corpus("text", 8), "utf8").trim().split("\n");
  const corpus = lines.map((line) => JSON.parse(line).text).join("\n");
  const session = await startSession({ unpackaged: true });
  const { editor, close } = await session.openWindow("latency");
  const table = [];
  try {
    await editor.page.evaluate(() =>
      addEventListener("keydown", () => Object.assign(window, { pressed: Date.now() }), true),
    );
    await editor.setting("tokenloom.defaultTokenizer", bench.tokenizer("qwen3"));
    for (const [what, lengthInTokens, numRows, view, isJump] of [
      ["to the next row", 4000, 30, "preview"],
      ["between the first row and the last, which is not made ahead", 4000, 30, "preview", true],
      ["floor: a view that only shows the line's number", 4000, 30, "echo"],
      ["to the next row", 128_000, 12, "preview"],
    ]) {
      const name = `${table.length}.jsonl`;
      const count = bench.quick ? 5 : numRows;
      editor.write(name, rowsOf(corpus, lengthInTokens, count).trimEnd());
      await editor.open(name);
      await (view === "echo" ? editor.host(openEcho, name) : editor.command("tokenloom.previewTemplate"));
      const frame = await editor.webview(view);
      await frame.getByRole("heading", { name: `${name}:1` }).waitFor();
      await editor.command("workbench.action.focusFirstEditorGroup");
      const times = [];
      for (let move = 1; move < count; move++) {
        const jump = move % 2 === 1 ? ["Control+End", count] : ["Control+Home", 1];
        const [key, line] = isJump ? jump : ["ArrowDown", move + 1];
        times.push(await timeMove(editor, frame, key, `${name}:${line}`));
      }
      const counted = times.slice(Math.min(WARM_UP_MOVES, times.length - 1));
      const [updated, painted] = [0, 1].map((moment) => counted.map((time) => time[moment]).sort((a, b) => a - b));
      const middle = counted.length >> 1;
      const length = view === "echo" ? "" : await frame.locator(".sequence strong").first().textContent();
      table.push([what, length, updated[middle], painted[middle], painted.at(-1)]);
      await editor.reset();
    }
  } finally {
    await close();
    await session.stop();
  }
  bench.table(
    "Key press to preview (Qwen 3)",
    ["move", "last row", "page updated, median ms", "painted, median ms", "painted, slowest ms"],
    table,
  );
}
