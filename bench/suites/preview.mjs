// From a key that moves the cursor to the painted preview of the new row, in real VS Code.
import { readFileSync } from "node:fs";
import { startSession } from "../../test/editor/session.mjs";

/** About what Qwen 3 makes of the corpus; the table gives the true lengths. */
const CHARACTERS_PER_TOKEN = 3.6;
const WARM_UP_MOVES = 3;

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
async function timeMove(editor, frame, title) {
  await frame.evaluate((wanted) => {
    window.painted = new Promise((done) => {
      const observer = new MutationObserver(() => {
        if (document.querySelector("h1").textContent !== wanted) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(Date.now())));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
  }, title);
  await editor.page.evaluate(() =>
    addEventListener("keydown", () => Object.assign(window, { pressed: Date.now() }), { capture: true, once: true }),
  );
  await editor.page.keyboard.press("ArrowDown");
  const painted = await frame.evaluate("window.painted");
  return painted - (await editor.page.evaluate("window.pressed"));
}

export default async function (bench) {
  const lines = readFileSync(bench.corpus("text", 8), "utf8").trim().split("\n");
  const corpus = lines.map((line) => JSON.parse(line).text).join("\n");
  const session = await startSession({ unpackaged: true });
  const { editor, close } = await session.openWindow("latency");
  const table = [];
  try {
    await editor.setting("tokenloom.defaultTokenizer", bench.tokenizer("qwen3"));
    for (const [lengthInTokens, count] of [
      [4000, bench.quick ? 12 : 34],
      [128_000, bench.quick ? 4 : 12],
    ]) {
      const name = `${lengthInTokens}.jsonl`;
      editor.write(name, rowsOf(corpus, lengthInTokens, count));
      await editor.open(name);
      await editor.command("tokenloom.previewTemplate");
      const frame = await editor.webview("preview");
      await frame.getByRole("heading", { name: `${name}:1` }).waitFor();
      await editor.command("workbench.action.focusFirstEditorGroup");
      const times = [];
      for (let line = 2; line <= count; line++) times.push(await timeMove(editor, frame, `${name}:${line}`));
      const sorted = times.slice(Math.min(WARM_UP_MOVES, times.length - 1)).sort((a, b) => a - b);
      table.push([
        await frame.locator(".sequence strong").first().textContent(),
        sorted.length,
        sorted[sorted.length >> 1],
        sorted.at(-1),
      ]);
      await editor.reset();
    }
  } finally {
    await close();
    await session.stop();
  }
  bench.table("Cursor move to painted preview (Qwen 3)", ["last row", "moves", "median ms", "slowest ms"], table);
}
