// test/peers/serving.test.ts gives the written Modelfiles to Ollama itself.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseModelfile } from "../../../src/features/check-model/modelfile";
import { jsonl, scratchFile } from "../../support/files";
import { check, folderWith, found, ggufWith, TEMPLATE, wordsOf } from "./support";

const trainedAs = folderWith();
const GO = '"""{{ range .Messages }}<|open|>{{ .Role }}\n{{ .Content }}<|close|>\n{{ end }}<|open|>assistant\n"""';
const modelfileWith = (lines, keys) =>
  scratchFile("Modelfile", `FROM ./model.gguf\n${lines}\n`, dirname(ggufWith(keys)));
const rowsWith = (system, content = "Yes.") =>
  scratchFile(
    "rows.jsonl",
    jsonl([
      {
        messages: [
          { role: "system", content: system },
          { role: "user", content: "Hi" },
          { role: "assistant", content },
        ],
      },
    ]),
  );

test("commands are read in any case, with either kind of quotes", () => {
  const text =
    '# mine\r\nfrom my model.gguf\r\n  system """Say "hi"\n# twice """\nparameter  stop "<a> "\nPARAMETER stop <b>\nMESSAGE user "a\nb"';
  expect(parseModelfile(text, "M").commands.map(({ name, value, at }) => [name, value, at.line])).toEqual([
    ["FROM", "my model.gguf", 2],
    ["SYSTEM", 'Say "hi"\n# twice ', 3],
    ["PARAMETER stop", "<a> ", 5],
    ["PARAMETER stop", "<b>", 6],
    ["MESSAGE user", "a\nb", 7],
  ]);
});

test.each([
  ['FROM ./model.gguf\nTEMPLATE """a\nb', 2, /never closed/],
  ["FROM ./model.gguf\nSYSTEM a\nand b", 3, /no command "and"/],
  ["FROM ./absent.gguf", 1, /does not exist/],
  ["SYSTEM a", undefined, /no FROM/],
])("%j is refused at its line", async (text, line, message) => {
  const { problem } = await check(scratchFile("Modelfile", text)).catch((error) => error);
  expect([problem.at.line, problem.message]).toEqual([line, expect.stringMatching(message)]);
});

test.each([
  ["", {}, ["warning template-replaced"]],
  ["", { chat_template: `{# ${"x".repeat(2500)} #}${TEMPLATE}` }, ["warning template-missing"]],
  [`TEMPLATE ${GO}`, {}, ["warning prompt-not-compared"]],
  ["TEMPLATE {{ .Prompt }}", {}, ["error template-missing"]],
  [`TEMPLATE """${TEMPLATE}"""`, {}, ["error template-differs"]],
  ['TEMPLATE """[INST] {{ .Prompt }} [/INST]"""', {}, ["error template-differs"]],
  [`TEMPLATE ${GO.replaceAll("\n", "\r\n")}`, {}, ["error template-differs", "warning prompt-not-compared"]],
  [
    `TEMPLATE ${GO.replace('"""', '"""<|endoftext|>')}`,
    { add_bos_token: true },
    ["error double-bos", "error ids-differ", "warning prompt-not-compared"],
  ],
  [`TEMPLATE ${GO}`, { eos_token_id: 0 }, ["error turn-end-not-stop", "warning prompt-not-compared"]],
  [`TEMPLATE ${GO}\nPARAMETER stop <|close|>`, { eos_token_id: 0 }, ["warning prompt-not-compared"]],
])("the Modelfile %j on %j gives %j", async (lines, keys, problems) => {
  expect(found(await check(modelfileWith(lines, keys), { trainedAs }))).toEqual(problems);
});

test("its system message and stop strings are checked against the rows", async () => {
  const model = modelfileWith(`TEMPLATE ${GO}\nSYSTEM Be brief.\nPARAMETER stop "##"`);
  const errorsWith = async (data) =>
    found(await check(model, { trainedAs, data })).filter((problem) => problem.startsWith("error"));
  expect(await errorsWith(rowsWith("Be brief."))).toEqual([]);
  expect(await errorsWith(rowsWith("Be kind.", "## Title"))).toEqual(["error system-differs", "error stops-too-early"]);
});

test("a model of Ollama's own store is said not to be read", async () => {
  expect(found(await check(scratchFile("Modelfile", "FROM llama3.2:1b")))).toEqual(["warning model-not-read"]);
});

test("a written Modelfile mends the template and the stop, keeps the rest, and passes its own check", async () => {
  const model = modelfileWith("TEMPLATE {{ .Prompt }}\nPARAMETER temperature 0.2", { eos_token_id: 0 });
  const writeModelfile = join(dirname(model), "Modelfile.new");
  await check(model, { trainedAs, writeModelfile });
  expect(readFileSync(writeModelfile, "utf8")).toMatch(
    /^FROM \.\/model\.gguf\n[\s\S]*\nPARAMETER stop "<\|close\|>"\nPARAMETER temperature 0\.2\n$/,
  );
  expect(wordsOf(await check(writeModelfile, { trainedAs }))).toBe("");
});

test.each([
  ["today's date", {}, `{{ strftime_now('%d %b %Y') }}${TEMPLATE}`],
  ["more than fixed text", {}, TEMPLATE.replace("{{ m.role }}", "{{ m.role }} {{ loop.index }}")],
  ['puts "<|endoftext|>" first', { add_bos_token: true }, TEMPLATE],
])("none is written where %s stands in the way", async (cause, keys, chat_template) => {
  const model = ggufWith(keys);
  const options = { trainedAs: folderWith({}, { chat_template }), writeModelfile: join(dirname(model), "Modelfile") };
  await expect(check(model, options)).rejects.toThrow(cause);
});
