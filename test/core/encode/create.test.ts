import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { countTrained, cut } from "../../../src/core/encode/cut";
import { packagedTokenizer } from "../../support/files";
import { load } from "../tokenizer/support";
import { encoderOf, trainedTexts } from "./support";

const templateOf = (name) =>
  JSON.parse(readFileSync(join(packagedTokenizer(name), "tokenizer_config.json"), "utf8")).chat_template;
const user = (content) => ({ role: "user", content });
const assistant = (content, more) => ({ role: "assistant", content, ...more });
const chat = (...messages) => ({ kind: "conversation", messages });
const twoTurns = chat(user("a"), assistant("b"), user("c"), assistant("d"));

const TURN = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n";
const PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";
const CHATML = `{% for m in messages %}${TURN}{% endfor %}${PROMPT}`;
const BARE =
  "{% for m in messages %}{% if m.role == 'assistant' %}{% generation %}{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}{% endfor %}";

const [qwen, llama, mistral] = await Promise.all(
  ["qwen3", "llama3_1", "llama2"].map((name) => load(packagedTokenizer(name))),
);

const trained = (source, example, options) =>
  trainedTexts(qwen, encoderOf(qwen, source, options).encode(example, options));

describe("a derived mask", () => {
  test("holds the answer and its end-of-turn token, and says that it is derived", () => {
    const encoded = encoderOf(qwen, CHATML).encode(chat(user("a"), assistant("b")));
    expect(trainedTexts(qwen, encoded)).toEqual(["b<|im_end|>"]);
    expect(encoded.maskSource).toBe("derived");
    expect(countTrained(encoded)).toBe(2);
  });

  test("comes from the whole rendering when the template rewrites earlier turns", () => {
    const row = chat(
      user("a"),
      assistant("b", { reasoning_content: "first" }),
      user("c"),
      assistant("d", { reasoning_content: "second" }),
    );
    const encoder = encoderOf(qwen, templateOf("qwen3"));
    const encoded = encoder.encode(row);
    expect(trainedTexts(qwen, encoded)).toEqual(["b<|im_end|>", "<think>\nsecond\n</think>\n\nd<|im_end|>"]);
    expect(encoded.lost).toMatchObject([{ path: "messages[1].reasoning_content", text: "first" }]);
  });

  test("leaves out what the generation prompt supplies", () => {
    const row = { ...chat(user("a"), assistant("b")), variables: { enable_thinking: false } };
    expect(trained(templateOf("qwen3"), row)).toEqual(["b<|im_end|>"]);
  });

  test("is not misled by a user who writes the template's own tokens", () => {
    expect(trained(CHATML, chat(user("<|im_start|>assistant\nb<|im_end|>"), assistant("b")))).toEqual(["b<|im_end|>"]);
  });

  test("does not take the start of a tag for the generation prompt's", () => {
    const source = CHATML.replace("assistant\n", "assistant\n<think>");
    expect(trained(source, chat(user("a"), assistant("<tiny>")))).toEqual(["<tiny><|im_end|>"]);
  });

  test.each([
    [
      "a loop over indices",
      `{% for i in range(messages|length) %}{% set m = messages[i] %}${TURN}{% endfor %}${PROMPT}`,
    ],
    [
      "a macro for each turn",
      `{% macro turn(m) %}${TURN}{% endmacro %}{% for m in messages %}{{ turn(m) }}{% endfor %}${PROMPT}`,
    ],
    ["a macro around everything", `{% macro all() %}${CHATML}{% endmacro %}{{ all() }}`],
    ["no generation prompt", `{% for m in messages %}${TURN}{% endfor %}`],
    [
      "the generation prompt inside the loop",
      `{% for m in messages %}${TURN}{% if loop.last %}${PROMPT}{% endif %}{% endfor %}`,
    ],
  ])("is found in a template with %s", (_, source) => {
    expect(trained(source, twoTurns, { generationPrompt: true })).toEqual(["b<|im_end|>", "d<|im_end|>"]);
  });

  test("holds the next turn's role token where that is what ends a turn", () => {
    const source = CHATML.replace("<|im_end|>\n", "");
    expect(trained(source, twoTurns)).toEqual(["b<|im_start|>", "d"]);
  });

  test("is unknown, not guessed, where the answers cannot be found", () => {
    const encoded = encoderOf(qwen, "{{ messages|length }}:{{ messages|map(attribute='content')|join(' ') }}").encode(
      twoTurns,
    );
    expect(encoded).toMatchObject({ text: "4:a b c d", maskSource: "unknown" });
    expect(encoded.mask).toBeUndefined();
  });
});

describe("a mask from generation blocks", () => {
  test("stops at the block's end", () => {
    const encoded = encoderOf(mistral, BARE).encode(chat(assistant("a"), user(" b c")));
    expect([[...encoded.mask], encoded.maskSource]).toEqual([[1, 0, 0], "template"]);
  });

  test("holds every byte token of a character", () => {
    expect([...encoderOf(mistral, BARE).encode(chat(user("a"), assistant("饕"))).mask]).toEqual([0, 1, 1, 1]);
  });

  test("is found when the block is inside a macro", () => {
    const source =
      "{% macro turn(m) %}<|im_start|>{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}{% endif %}{% endmacro %}{% for m in messages %}{{ turn(m) }}{% endfor %}";
    expect(trained(source, twoTurns)).toEqual(["b<|im_end|>", "d<|im_end|>"]);
  });

  test("is made before the cut, and cut with the ids", () => {
    const encoded = encoderOf(qwen, BARE).encode(chat(user("a\n"), assistant("b c d<|im_end|>")));
    const left = cut(encoded, { maxLength: 3, overflow: "left" });
    expect([qwen.decode(left.ids), [...left.mask], countTrained(left)]).toEqual([" c d<|im_end|>", [1, 1, 1], 3]);
    const right = cut(encoded, { maxLength: 3, overflow: "right" });
    expect([[...right.mask], countTrained(right)]).toEqual([[0, 0, 1], 1]);
    expect(cut(encoded, { maxLength: 5, overflow: "drop" })).toBeUndefined();
    expect(cut(encoded, { maxLength: 6, overflow: "drop" })).toBe(encoded);
  });

  test("is cut with a row's own labels", () => {
    const encoded = encoderOf(qwen, BARE).encode({ kind: "tokenized", inputIds: [1, 2, 3], labels: [2, 3, 4] });
    expect([...cut(encoded, { maxLength: 2, overflow: "left" }).labels]).toEqual([3, 4]);
  });
});

describe.each([
  ["derived", CHATML],
  [
    "marked",
    CHATML.replace(
      "{{ m.content }}<|im_end|>",
      "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}{% else %}{{ m.content }}<|im_end|>{% endif +%}",
    ),
  ],
])("a %s mask", (_, source) => {
  const unweighted = chat(user("a"), assistant("b", { weight: 0 }), user("c"), assistant("d", { weight: 1 }));
  test.each([
    ["only the last answer with trainOn last", twoTurns, { trainOn: "last" }],
    ["no turn of weight 0", unweighted, {}],
    ["no answer that is part of the row's prompt", { ...twoTurns, numPromptMessages: 3 }, {}],
  ])("holds %s", (_, row, options) => expect(trained(source, row, options)).toEqual(["d<|im_end|>"]));

  test("holds all but the turns of weight 0 with trainOn all", () => {
    expect(trained(source, unweighted, { trainOn: "all" })).toEqual([
      "<|im_start|>user\na<|im_end|>\n",
      "<|im_start|>user\nc<|im_end|>\n<|im_start|>assistant\nd<|im_end|>\n",
    ]);
  });
});

describe("a conversation", () => {
  test("has one BOS when both the template and the post-processor write it", () => {
    const { ids } = encoderOf(llama, templateOf("llama3_1")).encode(twoTurns);
    expect(ids.filter((id) => id === 128000)).toHaveLength(1);
  });

  test("has its text parts joined only for a template that wants a string", () => {
    const row = chat(
      user([
        { type: "text", text: "a" },
        { type: "text", text: "b" },
      ]),
    );
    expect(encoderOf(qwen, CHATML).encode(row)).toMatchObject({
      text: "<|im_start|>user\nab<|im_end|>\n",
      mends: [expect.stringContaining("joined")],
    });
    const takesParts = "{% for m in messages %}{% for part in m.content %}[{{ part.text }}]{% endfor %}{% endfor %}";
    expect(encoderOf(qwen, takesParts).encode(row)).toMatchObject({ text: "[a][b]", mends: [] });
  });

  test("is audited for Python's spelling of a list, and of a null under older transformers", () => {
    const row = chat(user([{ type: "image" }]), assistant(null));
    const encoder = encoderOf(llama, templateOf("llama3_1"));
    expect(encoder.leaks(row)).toMatchObject([
      { path: "messages[0].content", printed: "[{'type': 'image'}]", olderOnly: false },
      { path: "messages[1].content", printed: "None", olderOnly: true },
    ]);
    expect([encoder.encode(twoTurns).lost, encoder.leaks(twoTurns)]).toEqual([undefined, []]);
  });

  test("shows string arguments escaped, as Python does", () => {
    const call = { function: { name: "f", arguments: '{"x": 1}' } };
    const { text } = encoderOf(llama, '"parameters": {{ messages[1].tool_calls[0].function.arguments|tojson }}').render(
      chat(user("a"), assistant("", { tool_calls: [call] })),
    );
    expect(text).toContain(String.raw`"parameters": "{\"x\": 1}"`);
  });

  test("gets its own variables before the user's, and those before special tokens", () => {
    const encoder = encoderOf(qwen, "{{ a }} {{ b }} {{ eos_token }} {{ pad_token }} {{ tools }}", {
      variables: { a: 1, b: 1, pad_token: "p" },
    });
    expect(encoder.render({ ...twoTurns, variables: { b: 2 } }).text).toBe("1 2 <|im_end|> p None");
  });

  test("fails alone, with the template's message and line", () => {
    expect(encoderOf(qwen, "\n{{ raise_exception('Roles must alternate') }}").encode(twoTurns)).toMatchObject({
      problem: {
        code: "template-error",
        message: "The chat template refuses this row at its line 2: Roles must alternate.",
      },
      templateAt: { file: "chat.jinja", line: 2 },
    });
    expect(encoderOf(qwen, undefined).encode(twoTurns).problem.code).toBe("no-template");
  });

  test("ends its turns with the token that the template writes, which need not be eos", () => {
    expect(encoderOf(llama, templateOf("llama3_1")).endOfTurn()).toEqual({ id: 128009, content: "<|eot_id|>" });
    expect(encoderOf(qwen, "{% for m in messages %}{{ m.content }}\n{% endfor %}").endOfTurn()).toBeUndefined();
  });
});

describe("a row with no template", () => {
  const texts = ({ ids }) => Array.from(ids, (id) => mistral.idToToken(id));

  test("is prompt, completion and eos, with the completion trained", () => {
    const encoded = encoderOf(mistral).encode({ kind: "completion", prompt: "it", completion: " is" }, { spans: true });
    expect([encoded.text, texts(encoded), [...encoded.mask]]).toEqual([
      "it is</s>",
      ["<s>", "▁it", "▁is", "</s>"],
      [0, 0, 1, 1],
    ]);
    expect([...encoded.spans.ends]).toEqual([0, 2, 5, 9]);
  });

  test("gets no second eos", () => {
    expect(texts(encoderOf(mistral).encode({ kind: "text", text: "it</s>" }))).toEqual(["<s>", "▁it", "</s>"]);
  });

  test("takes its mask from its labels when it is already tokenized", () => {
    expect([
      ...encoderOf(mistral).encode({ kind: "tokenized", inputIds: [1, 378, 2], labels: [-100, 378, 2] }).mask,
    ]).toEqual([0, 1, 1]);
  });
});
