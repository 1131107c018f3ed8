// The installed extension in real VS Code. The browser that shows the workbench shares the cores with the job.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startSession } from "../../test/editor/session.mjs";

/** Lets the workbench finish its own start-up, which is none of our time. */
const SETTLING_IN_MS = 5000;

/** Runs in the extension host. Loading the extension's code counts too. */
async function activate(vscode) {
  const extension = vscode.extensions.all.find(({ packageJSON }) => packageJSON.name === "tokenloom");
  if (extension.isActive) throw new Error("The extension was active before anything used it.");
  const start = performance.now();
  await extension.activate();
  return performance.now() - start;
}

/** Runs in the extension host, and gives the longest stall of its event loop since the last call. */
function longestBlock() {
  globalThis.delays ??= require("node:perf_hooks").monitorEventLoopDelay({ resolution: 1 });
  const longestInMs = globalThis.delays.max / 1e6;
  globalThis.delays.reset();
  globalThis.delays.enable();
  return longestInMs;
}

async function rightClickToReport(editor, name) {
  await editor.rightClick(name);
  const entry = editor.menuItem("Compute Token Statistics");
  await entry.hover();
  await editor.host(longestBlock);
  await sleep(300);
  const start = performance.now();
  await entry.click({ force: true });
  // Polled, because Playwright's own waits back off to half a second.
  const isDrawn = (frame) => frame.evaluate("!!document.querySelector('.answer canvas')").catch(() => false);
  while (!(await Promise.all(editor.page.frames().map(isDrawn))).includes(true)) {
    if (performance.now() - start > 120_000) throw new Error("No report appeared.");
    await sleep(50);
  }
  const seconds = (performance.now() - start) / 1000;
  return [seconds.toFixed(2), (await editor.host(longestBlock)).toFixed(0)];
}

export default async (bench) => {
  const session = await startSession({ unpackaged: bench.quick });
  const data = readFileSync(bench.corpus("chat", 5));
  const rows = [];
  try {
    // Each window has a new extension host, and each report a file that no cached result covers.
    for (const [index, tables] of ["not yet cached", "cached"].entries()) {
      const { editor, close } = await session.openWindow(`bench-${index}`);
      await editor.setting("tokenloom.defaultTokenizer", bench.tokenizer("llama3_1"));
      for (const name of ["first.jsonl", "second.jsonl"]) editor.write(name, data);
      await sleep(SETTLING_IN_MS);
      const first = await rightClickToReport(editor, "first.jsonl");
      rows.push([`first in its window, with activation; tokenizer tables ${tables}`, ...first]);
      await editor.reset();
      await sleep(1000);
      rows.push(["next file in that window", ...(await rightClickToReport(editor, "second.jsonl"))]);
      await close();
    }
    const title = `Right-click to report: ${(data.length / 1e6).toFixed(0)} MB of chat, Llama 3.1`;
    bench.table(title, ["case", "seconds", "longest block of the extension host, ms"], rows);

    const { editor } = await session.openWindow("bench-activation");
    await sleep(SETTLING_IN_MS);
    bench.note(`Activation takes ${(await editor.host(activate)).toFixed(0)} ms.`);
  } finally {
    await session.stop();
  }
};
