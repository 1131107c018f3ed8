import { closeSync, openSync, readFileSync, writeSync } from "node:fs";

/** The kernel refuses a process more than this much private memory. */
export const capped = (command) => ["sh", "-c", `ulimit -d ${2e9 >> 10} && exec "$@"`, "sh", ...command];

/** Conversations of about 200 bytes, each of words drawn anew from the corpus. */
export function writeShortRows(bench, path, numRows) {
  const words = readFileSync(bench.corpus("text", 5), "latin1").match(/\b[a-z]{2,12}\b/g);
  let state = 1;
  const text = (length) => {
    let result = "";
    while (result.length < length) {
      state = (state * 48271) % 2147483647;
      result += `${words[state % words.length]} `;
    }
    return result;
  };
  const line = () =>
    `{"messages":[{"role":"user","content":"${text(40)}?"},{"role":"assistant","content":"${text(72)}."}]}\n`;
  const file = openSync(path, "w");
  for (let written = 0; written < numRows; written += 10_000)
    writeSync(file, Array.from({ length: 10_000 }, line).join(""));
  closeSync(file);
}
