import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { unfollowedIn } from "../../../src/core/records/loss";
import * as templates from "../../../src/core/templates/chat";
import { cli, cliJson } from "../../support/cli";
import { jsonl, packagedTokenizer, readJsonl, scratchFile, scratchFolder } from "../../support/files";
import { A, U } from "../records/dialects";
import { load } from "../tokenizer/support";
import { encoderOf, trainedTexts } from "./support";

const tokenizer = packagedTokenizer("qwen3");
const qwen = await load(tokenizer);
const TURN = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n";
const PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";
const CHATML = `{% for m in messages %}${TURN}{% endfor %}${PROMPT}`;
const chat = (...messages) => ({ kind: "conversation", messages });
const trained = (row, source = CHATML, options?) => trainedTexts(qwen, encoderOf(qwen, source, options).encode(row));

describe("what a turn says of its loss", () => {
  test.each([
    { loss: false },
    { loss_scale: 0 },
    { train: false },
    { training: "FALSE" },
    { loss_weight: 0 },
    { loss_mask: 0 },
  ])("%j leaves it out", (flag) =>
    expect(trained(chat(U("2+0?"), A("99", flag), U("Again"), A("2")))).toEqual(["2<|im_end|>"]),
  );

  test("can train a user's turn", () => {
    expect(trained(chat(U("user", { train: true }), A("b")))).toEqual(["user<|im_end|>", "b<|im_end|>"]);
  });

  const details = [
    { begin_offset: 0, end_offset: 3, train: true },
    { begin_offset: 8, end_offset: 11, train: true },
  ];
  const parts = ["Yes.", " No.", " So."].map((text, index) => ({ type: "text", text, train: index !== 1 }));
  test.each([
    A("Yes. No. So.", { train_detail: details }),
    A(parts),
    A(["Yes.", " No.", " So."], { loss_scale: [1, 0, 1] }),
  ])("can leave out a stretch: %j", (answer) => {
    expect(trained(chat(U("No."), answer))).toEqual(["Yes.", " So.<|im_end|>"]);
    expect(trained(chat(U("No."), answer), CHATML, { trainOn: "all" }).at(-1)).toBe(" So.<|im_end|>\n");
  });

  test("is named where a label cannot say it", () => {
    const row = chat(U("a"), A("b", { weight: 0.5 }));
    expect([trained(row), unfollowedIn(row)]).toMatchObject([["b<|im_end|>"], [{ place: { turn: 1, key: "weight" } }]]);
  });
});

test.each(["assistant", "all"])(
  "a prompt for RL ends in the generation prompt and trains nothing under %s",
  (trainOn) => {
    const encoded = encoderOf(qwen, CHATML, { trainOn }).encode({ ...chat(U("a")), isPromptOnly: true });
    expect(encoded.text).toBe("<|im_start|>user\na<|im_end|>\n<|im_start|>assistant\n");
    expect(trainedTexts(qwen, encoded)).toEqual([]);
  },
);

describe("a derived mask", () => {
  const twoTurns = chat(U("a"), A("b"), U("c"), A("d"));

  test("runs through an end token that the next turn writes", () => {
    const source = `{% for m in messages %}{{ '' if loop.first else '<|im_end|>' }}<|im_start|>{{ m.role }}: {{ m.content }}{% endfor %}<|im_end|>{% if add_generation_prompt %}<|im_start|>assistant:{% endif %}`;
    expect(trained(twoTurns, source)).toEqual([" b<|im_end|>", " d<|im_end|>"]);
  });

  test("holds the tag with which the model hands over to a tool", () => {
    const source = `{% for m in messages if m.role != 'tool' %}<|im_start|>{{ m.content }}{% if m.tool_calls %}CALL{% for r in messages if r.role == 'tool' %}<tool_response>{{ r.content }}</tool_response>{% else %}<tool_response>{% endfor %}{% else %}<|im_end|>{% endif %}{% endfor %}{% if add_generation_prompt %}<|im_start|>{% endif %}`;
    const row = chat(U("a"), A("", { tool_calls: [{}] }), { role: "tool", content: "r" }, A("b"));
    expect(trained(row, source)).toEqual(["CALL<tool_response>", "b<|im_end|>"]);
  });

  test.each([
    ["a loop", CHATML],
    ["a macro around everything", `{% macro all() %}${CHATML}{% endmacro %}{{ all() }}`],
    [
      "copies of the messages",
      `{% for own in messages %}{% for m in [{'role': own.role, 'content': own.content}] %}${TURN}{% endfor %}{% endfor %}${PROMPT}`,
    ],
  ])("takes at most three renderings of 100 answers under %s", (_, source) => {
    const encoder = encoderOf(qwen, source);
    encoder.encode(twoTurns);
    const renderings = vi.spyOn(templates, "renderChat");
    const long = chat(...Array.from({ length: 100 }, () => [U("a"), A("b")]).flat());
    expect(trainedTexts(qwen, encoder.encode(long))).toEqual(new Array(100).fill("b<|im_end|>"));
    expect([1, 2, 3]).toContain(renderings.mock.calls.length);
    renderings.mockRestore();
  });
});

test("tokenize follows a row's mask, and keeps shifted labels with a warning", async () => {
  const shifted = { input_ids: [17, 10, 17, 30, 19, 151645], labels: [-100, -100, -100, 19, 151645, -100] };
  const masked = { input_ids: [17, 10, 18, 30, 20, 151645], assistant_masks: [0, 0, 0, 0, 1, 1] };
  const out = join(scratchFolder(), "out.jsonl");
  const data = scratchFile("a.jsonl", jsonl([masked, shifted, masked]));
  const { problem_counts: counts } = await cliJson(["tokenize", data, "--tokenizer", tokenizer, "--out", out]);
  const own = [-100, -100, -100, -100, 20, 151645];
  expect([counts, readJsonl(out).map(({ labels }) => labels)]).toEqual([
    { "shifted-labels": 1 },
    [own, shifted.labels, own],
  ]);
});

test("a call with no content is counted as mended, and the advice writes a file that passes", async () => {
  const call = { role: "assistant", tool_calls: [{ type: "function", function: { name: "f", arguments: { x: 1 } } }] };
  const raw = scratchFile("a.jsonl", jsonl(["a", "b"].map((text) => ({ messages: [U(text), call] }))));
  const before = await cliJson(["stats", raw, "--tokenizer", tokenizer]);
  expect(before.problems[0]).toMatchObject({
    code: "template-error",
    fix: expect.stringContaining("a trainer will fail"),
    action: { kind: "run-job", job: "convert", options: { plainContent: true } },
  });
  const checked = await cli(["check", raw, "--tokenizer", tokenizer]);
  expect([checked.code, checked.stdout]).toEqual([1, expect.stringContaining("convert --plain-content")]);
  const mended = join(scratchFolder(), "b.jsonl");
  await cliJson(["convert", raw, "--out", mended, "--plain-content"]);
  expect(readFileSync(mended, "utf8")).toContain('"content":""');
  const after = await cliJson(["stats", mended, "--tokenizer", tokenizer]);
  expect([after.problems, after.total_tokens]).toEqual([[], before.total_tokens]);
});
