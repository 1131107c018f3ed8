// The row browser on a 5 GB JSONL file in real VS Code. It needs what `npm run editor` needs, and Linux for memory.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { startSession } from "../../test/editor/session.mjs";
import { memoryInMB, processTree } from "../measure.mjs";

const SIZE_IN_BYTES = 5e9;
const NUM_JUMPS = 50;

/** Runs in the view, so that the driver's own delays are not counted. It ends when the row and its list are painted. */
function jump(row) {
  const field = document.querySelector(".go-to > *");
  const isShown = () =>
    document.querySelector(".detail h2")?.textContent === `Row ${row.toLocaleString("en-US")}` &&
    [...document.querySelectorAll("[role=option].row > :last-child")].every((length) => length.textContent);
  return new Promise((resolve) => {
    const start = performance.now();
    field.value = String(row);
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    const check = () =>
      isShown() ? setTimeout(() => resolve(performance.now() - start)) : requestAnimationFrame(check);
    requestAnimationFrame(check);
  });
}

async function openTimed(editor, path) {
  const start = await editor.host((vscode, data) => {
    void vscode.commands.executeCommand("tokenloom.browseRows", { data });
    return Date.now();
  }, path);
  // The view marks the moment itself, because finding its frame from outside takes longer than showing the rows.
  const frame = await editor.webview("rows");
  await frame.locator(".turn").first().waitFor();
  const shown = await frame.evaluate(
    () => performance.timeOrigin + performance.getEntriesByName("rows shown")[0].startTime,
  );
  return { frame, start, firstRowsInMs: shown - start };
}

export default async function rowBrowser(bench) {
  const chat = bench.corpus("chat");
  const copies = bench.quick ? 100 : Math.ceil(SIZE_IN_BYTES / statSync(chat).size);
  const path = bench.repeated(chat, copies);
  const numRows = copies * (readFileSync(chat, "latin1").split("\n").length - 1);
  const session = await startSession({ desktop: process.platform === "win32", unpackaged: bench.quick });
  try {
    const { editor } = await session.openWindow("row-browser");
    const host = await editor.host(() => process.pid);
    const others = new Set(processTree(host));
    const peaks = { jobs: 0, host: 0 };
    const hostBefore = memoryInMB([host]);
    const sampler = setInterval(() => {
      peaks.jobs = Math.max(peaks.jobs, memoryInMB(processTree(host).filter((pid) => !others.has(pid))));
      peaks.host = Math.max(peaks.host, memoryInMB([host]) - hostBefore);
    }, 100);

    const { frame, start, firstRowsInMs } = await openTimed(editor, path);
    await frame.getByText(`${numRows.toLocaleString("en-US")} rows`, { exact: true }).waitFor({ timeout: 600e3 });
    const indexedInMs = Date.now() - start;
    const jumps = [];
    for (let index = 1; index <= NUM_JUMPS; index++) {
      jumps.push(await frame.evaluate(jump, 1 + Math.floor(((index * 0.618034) % 1) * numRows)));
    }
    jumps.sort((a, b) => a - b);
    clearInterval(sampler);
    await editor.reset();
    const again = await openTimed(editor, path);
    assert.deepEqual(session.newErrors(), []);

    bench.table(
      `${(statSync(path).size / 1e9).toFixed(1)} GB of JSONL, ${numRows} rows`,
      ["what", "result"],
      [
        ["first rows: a new window, an empty cache", `${firstRowsInMs.toFixed(0)} ms`],
        ["first rows: opened again", `${again.firstRowsInMs.toFixed(0)} ms`],
        ["indexed", `${(indexedInMs / 1000).toFixed(1)} s`],
        [`go to a row, with token counts: median of ${NUM_JUMPS}`, `${jumps[NUM_JUMPS >> 1].toFixed(0)} ms`],
        ["go to a row: slowest", `${jumps.at(-1).toFixed(0)} ms`],
        ["peak memory of the browser's process", `${peaks.jobs.toFixed(0)} MB`],
        ["growth of the extension host", `${peaks.host.toFixed(0)} MB`],
      ],
    );
  } finally {
    await session.stop();
  }
}
