// Each file of a model is edited in turn, under a warm process and with every cache filled.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { countLinesJob, previewJob } from "../../src/contracts/preview";
import { rowsJob, selectRowsJob } from "../../src/contracts/rows";
import { statsJob } from "../../src/contracts/stats";
import { areCurrent } from "../../src/io/file-stamps";
import { WarmProcess } from "../../src/runner/warm";
import { jsonl, scratchFile, scratchFolder } from "../support/files";

const warm = new WarmProcess();
afterAll(() => warm.dispose());

const row = {
  messages: [
    { role: "user", content: "a" },
    { role: "assistant", content: "b" },
  ],
  tools: [{ name: "f" }],
};
const vocabulary = JSON.parse(
  readFileSync(join(import.meta.dirname, "../core/tokenizer/fixtures/byte-level.json"), "utf8"),
);
/** Writes `count` more tokens, and one for each character of the end token. */
const templateOf = (count) =>
  `{% for turn in messages %}{{ turn.content }}{% endfor %}{{ "\u0001" * (${count} + (eos_token or "") | length) }}`;

test("every job, cache and report notices an edit of any file of the model", async () => {
  const tokenizer = scratchFolder();
  const write = (name, content) =>
    scratchFile(name, typeof content === "string" ? content : JSON.stringify(content), tokenizer);
  const data = scratchFile("rows.jsonl", jsonl([row]));
  write("tokenizer.json", vocabulary);
  write("tokenizer_config.json", { chat_template: templateOf(0) });
  let stamps = {};

  async function lengthEverywhere() {
    const report = await warm.run(
      statsJob,
      { data, tokenizer },
      {
        onInputs: (read) => {
          stamps = read;
        },
      },
    );
    const length = report.total_tokens;
    const preview = await warm.run(previewJob, { row: JSON.stringify(row), tokenizer });
    const { counts } = await warm.run(countLinesJob, { lines: [JSON.stringify(row)], tokenizer });
    const { detail, status } = await warm.run(rowsJob, { data, tokenizer, countTokens: true, row: 1 });
    const query = { search: "", measure: "sequence", min: length, max: length, order: "file" };
    const { numRows } = await warm.run(selectRowsJob, { data, tokenizer, key: status.key, query });
    expect([preview.sequences[0].ids.length, counts[0].sides[0].length, detail.lengths.sequence[0], numRows]).toEqual([
      length,
      length,
      length,
      1,
    ]);
    return length;
  }

  const normalizer = { type: "Replace", pattern: { String: "a" }, content: "a\u0001\u0001" };
  const edits = [
    () => write("tokenizer_config.json", { chat_template: templateOf(3) }),
    () => write("special_tokens_map.json", { eos_token: "<the end of all the text>" }),
    () => write("chat_template.jinja", templateOf(10)),
    () => write("chat_template.jinja", templateOf(20)),
    () => write("additional_chat_templates/tool_use.jinja", templateOf(30)),
    () => write("additional_chat_templates/tool_use.jinja", templateOf(40)),
    () => write("tokenizer.json", { ...vocabulary, normalizer }),
    () => rmSync(join(tokenizer, "additional_chat_templates"), { recursive: true }),
    () => rmSync(join(tokenizer, "chat_template.jinja")),
    () => write("tokenizer_config.json", {}) && write("chat_template.json", { chat_template: templateOf(50) }),
  ];
  let before = await lengthEverywhere();
  for (const edit of edits) {
    expect(areCurrent(stamps)).toBe(true);
    edit();
    expect(areCurrent(stamps), String(edit)).toBe(false);
    const after = await lengthEverywhere();
    expect(after, String(edit)).not.toBe(before);
    before = after;
  }
});
